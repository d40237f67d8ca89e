from pathlib import Path
from typing import Annotated

import typer

from heartward.core.errors import InputError
from heartward_cli.options import AsJson, print_json, tell
from heartward_cli.reading_options import Columns, Dayfirst, Patient, Sheet, Timezone, Units, read_options

app = typer.Typer()


@app.command()
def replay(
    files: Annotated[list[Path], typer.Argument(help="Recordings, one patient each, in any format that `read` takes.")],
    alarms: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write the alarms here, not to stdout.")
    ] = None,
    plan: Annotated[Path | None, typer.Option(metavar="FILE", help="A plan in TOML, in place of the default.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="OUT.html", help="Write a page of rates and charts.")] = None,
    compare: Annotated[
        Path | None, typer.Option(metavar="PLAN", help="A second plan, to set beside the first.")
    ] = None,
    timezone: Timezone = None,
    unit: Units = None,
    dayfirst: Dayfirst = None,
    columns: Columns = None,
    patient: Patient = None,
    sheet: Sheet = None,
    as_json: AsJson = False,
) -> None:
    """Run recordings through the alarm engine, with no server."""
    import sys

    from heartward.reports import replay as backtests

    _check_outputs([(alarms, ",".join(backtests.COLUMNS)), (report, "<!doctype html>")], [*files, plan, compare])
    plans = [backtests.NamedPlan.read(file) for file in ([plan, compare] if compare else [plan])]
    options = read_options(timezone, unit, dayfirst, columns, patient, sheet)
    results = list(backtests.replay_files(files, options, plans, charts=report is not None))
    replayed = [result for result in results if not isinstance(result, InputError)]
    problems = "; ".join(str(result) for result in results if isinstance(result, InputError))
    if not replayed:
        raise InputError(problems)

    if alarms:
        with alarms.open("w", encoding="utf-8", newline="") as stream:
            backtests.write_alarms(stream, replayed)
    if as_json:
        print_json(backtests.as_document(replayed, plans))
    elif not alarms and not report:
        backtests.write_alarms(sys.stdout, replayed)
    if report:
        from heartward.reports.replay_page import write_page

        write_page(report, replayed, plans)
    for line in (*backtests.notes(replayed), *backtests.summary(replayed, plans)):
        tell(line)
    if problems:
        raise InputError(f"left out {len(files) - len(replayed)} of {len(files)} files: {problems}")


def _check_outputs(outputs: list[tuple[Path | None, str]], inputs: list[Path | None]) -> None:
    """Each output comes with how its text starts, because `--alarms *.csv` names a recording as the output."""
    taken = {file.resolve() for file in inputs if file}
    for output, start in outputs:
        if output is None:
            continue
        if output.resolve() in taken:
            raise InputError(f"{output} is named twice, and would be overwritten")
        if not output.parent.is_dir():
            raise InputError(f"{output}: there is no folder {output.parent}")
        if output.is_file() and not _may_replace(output, start):
            raise InputError(f"{output} is not an earlier result of replay, and would be overwritten")
        taken.add(output.resolve())


def _may_replace(file: Path, start: str) -> bool:
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(1000).lstrip()[: len(start)] in ("", start)
