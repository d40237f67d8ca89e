"""Reading files, beside pandas and Python's ElementTree.

The tables are seeded: ten days of five signals at 1 Hz in one file, once clean with ISO times and once with
semicolons, decimal commas and local day-first times. pandas is told each file's separator, decimal mark and time
format, and heartward only the time zone. Both end with numbers and UTC times in memory; each figure is the least CPU
time of three runs. For `heartward read`, whole processes write the same lines to /dev/null.

The Apple Health export is 1 GB of heart-rate records shaped like a watch's, so every record is kept. The peer is
`ElementTree.iterparse`, clearing as it goes, with pandas for the times. Memory is each process's peak resident size.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import Row
from benchmarks.processes import run_python
from heartward.formats.recordings import ReadOptions, read_recording

SECONDS = 10 * 86_400
APPLE_BYTES = 10**9
ZONE = "Europe/Paris"
LOCAL = "%d/%m/%Y %H:%M:%S"

APPLE_RECORD = (
    ' <Record type="HKQuantityTypeIdentifierHeartRate" sourceName="Apple Watch" sourceVersion="10.2" '
    'device="&lt;&lt;HKDevice: 0x3012772a0&gt;, name:Apple Watch, manufacturer:Apple Inc., model:Watch&gt;" '
    'unit="count/min" creationDate="{0} +0100" startDate="{0} +0100" endDate="{0} +0100" value="{1}">\n'
    '  <MetadataEntry key="HKMetadataKeyHeartRateMotionContext" value="0"/>\n </Record>\n'
)
PANDAS_LISTING = """
import sys, pandas
long = pandas.read_csv(sys.argv[1], index_col="time").stack().dropna()
long.rename_axis(["time", "signal"]).rename("value").to_csv(sys.stdout)
"""
ELEMENT_TREE = """
import sys, pandas
from xml.etree.ElementTree import iterparse
events = iterparse(sys.argv[1], ("start",))
root, rows = next(events)[1], []
for _, element in events:
    if element.get("type") == "HKQuantityTypeIdentifierHeartRate":
        rows.append((element.get("startDate"), "heart_rate", float(element.get("value"))))
    root.clear()
table = pandas.DataFrame(rows, columns=["time", "signal", "value"])
table["time"] = pandas.to_datetime(table["time"], format="%Y-%m-%d %H:%M:%S %z", utc=True)
table.sort_values("time").to_csv(sys.stdout, index=False)
"""


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        return [*_tables(Path(folder)), *_apple(Path(folder))]


def _tables(folder: Path) -> list[Row]:
    random = np.random.default_rng(0)
    times = pd.date_range("2027-01-14", periods=SECONDS, freq="s", tz="UTC")
    levels = {"heart_rate": 75, "spo2": 95, "respiratory_rate": 16, "systolic_bp": 120, "temperature": 37}
    table = pd.DataFrame({name: random.normal(level, 1, SECONDS).round(1) for name, level in levels.items()})
    clean, european = folder / "clean.csv", folder / "european.csv"
    table.assign(time=times.strftime("%Y-%m-%dT%H:%M:%SZ")).to_csv(clean, index=False)
    table.assign(time=times.tz_convert(ZONE).strftime(LOCAL)).to_csv(european, index=False, sep=";", decimal=",")

    def ours(path: Path) -> int:
        return read_recording(path, ReadOptions(ZONE)).count

    def pandas_clean() -> int:
        return pd.read_csv(clean, parse_dates=["time"], date_format="ISO8601", index_col="time").size

    def pandas_european() -> int:
        frame = pd.read_csv(european, sep=";", decimal=",", parse_dates=["time"], date_format=LOCAL, index_col="time")
        return frame.tz_localize(ZONE).tz_convert("UTC").size

    listing, peer = run_python("-m", "heartward_cli", "read", clean), run_python("-c", PANDAS_LISTING, clean)
    return [
        _row("Read a clean CSV file, 4.3 million readings", _cpu(lambda: ours(clean)), "pandas", _cpu(pandas_clean)),
        _row(
            "The same, as a European spreadsheet saves it",
            _cpu(lambda: ours(european)),
            "pandas",
            _cpu(pandas_european),
        ),
        _row("`heartward read` of the clean file", listing.cpu_seconds, "pandas", peer.cpu_seconds),
    ]


def _apple(folder: Path) -> list[Row]:
    export = folder / "export.xml"
    count = APPLE_BYTES // len(APPLE_RECORD.format("2020-01-01 00:00:00", 70)) + 1
    moments = np.datetime_as_string(np.datetime64("2020-01-01T00:00:00") + 60 * np.arange(count))
    with export.open("w") as stream:
        stream.write("<HealthData>\n")
        stream.writelines(
            APPLE_RECORD.format(moment.replace("T", " "), 60 + index % 40) for index, moment in enumerate(moments)
        )
        stream.write("</HealthData>\n")
    ours, peer = run_python("-m", "heartward_cli", "read", export), run_python("-c", ELEMENT_TREE, export)
    work = f"`heartward read` of a 1 GB Apple Health export, {count / 1e6:.1f} million readings"
    held, theirs = ours.megabytes, peer.megabytes
    return [
        _row(work, ours.cpu_seconds, "ElementTree", peer.cpu_seconds),
        Row("Its peak memory", f"{held:.0f} MB", f"ElementTree: {theirs:.0f} MB", theirs / held),
    ]


def _cpu(work: Callable[[], int]) -> float:
    spent = []
    for _ in range(3):
        start = time.process_time()
        assert work() == 5 * SECONDS
        spent.append(time.process_time() - start)
    return min(spent)


def _row(work: str, ours: float, peer: str, theirs: float) -> Row:
    return Row(work, f"{ours:.2f} CPU s", f"{peer}: {theirs:.2f} CPU s", theirs / ours)
