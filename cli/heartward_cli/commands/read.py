from pathlib import Path
from typing import Annotated

import typer

from heartward_cli.options import AsJson, tell
from heartward_cli.reading_options import Columns, Dayfirst, Patient, Sheet, Timezone, Units, read_options

app = typer.Typer()


@app.command()
def read(
    file: Annotated[Path, typer.Argument(help="CSV, Excel, FHIR, HL7 v2, SenML, Open mHealth, Apple, Fitbit or WFDB.")],
    timezone: Timezone = None,
    unit: Units = None,
    dayfirst: Dayfirst = None,
    columns: Columns = None,
    patient: Patient = None,
    sheet: Sheet = None,
    as_json: AsJson = False,
) -> None:
    """Print a file's readings as CSV: time,signal,value, in UTC and heartward's units."""
    from heartward.formats.listing import csv_lines, json_document
    from heartward.formats.recordings import read_recording

    recording = read_recording(file, read_options(timezone, unit, dayfirst, columns, patient, sheet))
    write = typer.get_binary_stream("stdout").writelines
    if as_json:
        left_out = {"ignored": recording.ignored, "skipped": recording.skipped, "notes": recording.notes()}
        write(json_document(recording, {"patient": recording.patient, **left_out}))
        return
    write(csv_lines(recording))
    for note in recording.notes():
        tell(note)
    if not recording.count:
        tell("The file holds no readings of our signals.")
