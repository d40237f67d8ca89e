from typing import Annotated

import typer

from heartward_cli.options import DEFAULT_HOME, AsJson, Home, print_json, tell

app = typer.Typer()


@app.command()
def init(
    home: Home = DEFAULT_HOME,
    partitions: Annotated[int, typer.Option(min=1, max=256, help="The most engine workers it can ever use.")] = 4,
    as_json: AsJson = False,
) -> None:
    """Make an installation's folder, its heartward.toml and the first admin."""
    from heartward.clinic.founding import found

    admin = found(home, partitions)._asdict()
    if as_json:
        print_json(admin)
        return
    for name, value in admin.items():
        print(f"{name}: {value}")
    tell(f"Keep these: they are not shown again. Next, run `heartward serve --home {home}`.")
