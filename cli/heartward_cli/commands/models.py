from pathlib import Path
from typing import Annotated

import typer

from heartward.core.errors import InputError
from heartward_cli.options import DEFAULT_HOME, AsJson, Home, print_json, tell

app = typer.Typer()
group = typer.Typer(help="Risk models: their versions, their cards and their service.", no_args_is_help=True)
app.add_typer(group, name="models")


@group.command("list")
def list_models(home: Home = DEFAULT_HOME, as_json: AsJson = False) -> None:
    """Every version of every model. A star marks the one in use."""
    from heartward_models.serving.registry import Registry

    registry = Registry(home / "models")
    versions = [each for name in registry.names() for each in registry.versions(name)]
    if as_json:
        print_json({"items": [each.summary() for each in versions]})
        return
    for each in versions:
        print(
            "*" if each.in_use else " ",
            f"{each.name:16} {each.version} {'shipped' if each.shipped else 'added  '}",
            each.outcome,
        )


@group.command()
def add(
    bundle: Annotated[Path, typer.Argument(help="A folder that `train` wrote.")],
    name: Annotated[str | None, typer.Option(help="By default, the name on its card.")] = None,
    home: Home = DEFAULT_HOME,
    as_json: AsJson = False,
) -> None:
    """Keep a copy of a bundle and put it in use. A running service takes it up by itself."""
    from heartward_models.serving.registry import Registry

    added = Registry(home / "models").add(bundle, name)
    if as_json:
        print_json(added.summary())
    tell(f"{added.name} {added.version} is in use")


@group.command()
def use(
    name: str,
    version: Annotated[str, typer.Argument(help="From `models list`, or `shipped`.")],
    home: Home = DEFAULT_HOME,
    as_json: AsJson = False,
) -> None:
    """Switch a model to another of its versions, with no restart."""
    from heartward_models.serving.registry import Registry

    chosen = Registry(home / "models").use(name, version)
    if as_json:
        print_json(chosen.summary())
    tell(f"{chosen.name} {chosen.version} is in use")


@group.command()
def show(
    model: Annotated[str, typer.Argument(help="A model's name, or a bundle's folder.")],
    home: Home = DEFAULT_HOME,
    as_json: AsJson = False,
) -> None:
    """A model's card: its data, population, inputs, figures and limits."""
    from heartward_models.serving.card_text import describe
    from heartward_models.serving.registry import Registry

    card = Registry(home / "models").open(model).card
    if as_json:
        print_json(card)
    else:
        print(describe(card))


@group.command()
def methods() -> None:
    """What --method and --select can be."""
    from heartward_models.methods.pipeline import SELECTORS
    from heartward_models.methods.recipes import METHODS

    for name, method in METHODS.items():
        print(f"{name:24}{method.summary}{' (train extra)' if method.needs else ''}")
    print(f"\nSelectors: {', '.join(SELECTORS)}")


@group.command()
def serve(
    home: Home = DEFAULT_HOME,
    host: str = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8081,
    token: Annotated[
        str | None, typer.Option(envvar="HEARTWARD_MODELS_TOKEN", help="Needed to listen beyond loopback.")
    ] = None,
) -> None:
    """Run the model service alone, and print its address."""
    from ipaddress import ip_address

    import uvloop

    from heartward.clinic.listeners import listen
    from heartward_cli import http
    from heartward_models.service import create_app

    listener = listen("--port", host, port)
    if not token and not ip_address(listener.getsockname()[0]).is_loopback:
        raise InputError(f"listening on {host} needs a token: set HEARTWARD_MODELS_TOKEN")
    service = create_app(home / "models", token or None)
    print(http.address(listener), flush=True)
    uvloop.run(http.serve(service, listener))
