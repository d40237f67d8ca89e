from typing import Annotated

import typer

from heartward_cli.options import DEFAULT_HOME, AsJson, Home, Pairs, open_site, pairs, print_json, tell

app = typer.Typer()
group = typer.Typer(help="Add, assign, watch and revoke devices.", no_args_is_help=True)
app.add_typer(group, name="devices")


@group.command()
def add(
    device: str,
    patient: Annotated[str | None, typer.Option(help="Who has it. A gateway has nobody.")] = None,
    gateway: Annotated[str | None, typer.Option(help="A device whose login may publish for this one.")] = None,
    unit: Annotated[Pairs, typer.Option(metavar="SIGNAL=UNIT", help="What it sends in, such as weight=lb.")] = None,
    home: Home = DEFAULT_HOME,
    as_json: AsJson = False,
) -> None:
    """Add a device, and print a ready config for the edge agent. Its password is shown only now."""
    from heartward.clinic import access, certificates, devices
    from heartward.storage.health import mqtt_address
    from heartward_edge.template import render_config

    site, units = open_site(home), pairs("--unit", unit)
    password = devices.add_device(site, access.OPERATOR, device, patient, gateway=gateway, units=units)
    server = mqtt_address(site)
    if as_json:
        print_json({"id": device, "patient": patient, "password": password, "server": server})
    elif units:
        print(f"server: {server}\nid: {device}\npassword: {password}")
        tell("There is no agent config for it: the agent converts units itself, and they would be converted twice.")
    else:
        print(render_config(server, device, password, certificates.own_authority(site)), end="")


@group.command("list")
def list_(home: Home = DEFAULT_HOME, as_json: AsJson = False) -> None:
    """List the devices, and who has each."""
    from heartward.clinic import access, devices
    from heartward_cli.tables import print_rows

    fields = ("id", "patient", "gateway", "revoked", "online", "battery")
    rows = devices.list_devices(open_site(home), access.OPERATOR)
    print_rows([{field: getattr(row, field) for field in fields} for row in rows], as_json)


@group.command()
def assign(
    device: str,
    patient: Annotated[str | None, typer.Argument(help="Left out, the device is put aside.")] = None,
    home: Home = DEFAULT_HOME,
) -> None:
    """Give a device to a patient, from now on."""
    from heartward.clinic import access, devices

    devices.assign(open_site(home), access.OPERATOR, device, patient)


@group.command()
def revoke(device: str, home: Home = DEFAULT_HOME) -> None:
    """Cut a device's connection, and refuse its login."""
    from heartward.clinic import access, devices

    devices.revoke(open_site(home), access.OPERATOR, device)


@group.command()
def password(device: str, home: Home = DEFAULT_HOME) -> None:
    """Print a new password for a device. This also restores a revoked one."""
    from heartward.clinic import access, devices

    print(devices.renew_password(open_site(home), access.OPERATOR, device))


@group.command()
def rejects(
    device: Annotated[str | None, typer.Argument(help="Left out, every device's.")] = None,
    limit: Annotated[int, typer.Option(min=1)] = 100,
    home: Home = DEFAULT_HOME,
    as_json: AsJson = False,
) -> None:
    """List what was rejected and why, newest first."""
    from heartward.clinic import access, devices
    from heartward_cli.tables import print_rows, when

    rows = devices.list_rejects(open_site(home), access.OPERATOR, device=device, limit=limit)
    print_rows(
        [
            {"arrival": when(row.arrival), "device": row.device, "reason": row.reason, "time": when(row.time)}
            for row in rows
        ],
        as_json,
    )


@group.command()
def watch(device: str, home: Home = DEFAULT_HOME) -> None:
    """Show what a device is sending and what is rejected, until Ctrl-C."""
    import asyncio

    from heartward.clinic import access
    from heartward.clinic.watching import watch_device

    async def show() -> None:
        async for line in watch_device(open_site(home), access.OPERATOR, device, lambda: tell(f"Watching {device}")):
            print(line, flush=True)

    asyncio.run(show())
