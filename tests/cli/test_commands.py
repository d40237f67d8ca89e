import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from heartward.core import clock
from heartward.core.errors import InputError
from heartward.storage.health import beat
from heartward.storage.site import Site
from heartward_cli.main import app
from tests.support.programs import heartward


@pytest.fixture
def run(tmp_path):
    def invoke(line):
        result = CliRunner().invoke(app, line.split(), env={"HEARTWARD_HOME": str(tmp_path)}, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in line else result.stdout

    assert invoke("init --json").keys() == {"user", "password", "token"}
    return invoke


def test_help_imports_nothing_heavy():
    script = "import sys, heartward_cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "sqlalchemy", "pydantic", "msgspec", "asyncio"} & set(loaded)


def test_the_version_is_the_projects():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert heartward("--version").stdout == project["version"] + "\n"


@pytest.mark.parametrize(
    ("arguments", "message"), [(["serve"], "heartward init"), (["serve", "--only", "ui"], "no part 'ui'")]
)
def test_a_mistake_exits_2_with_one_line(tmp_path, arguments, message):
    (line,) = heartward(*arguments, "--home", tmp_path, status=2).stderr.splitlines()
    assert message in line


def test_a_missing_file_is_named_plainly(tmp_path):
    assert heartward("read", "x.csv", cwd=tmp_path, status=2).stderr == "heartward: x.csv: No such file or directory\n"


@pytest.mark.parametrize(("age", "web", "mqtt"), [(0, 8123, 1999), (clock.HOUR, 8000, 1883)])
def test_printed_addresses_are_those_of_a_running_server(run, tmp_path, age, web, mqtt):
    with Site(tmp_path).database.write() as connection:
        beat(connection, "web", clock.now() - age, "http://127.0.0.1:8123")
        beat(connection, "ingest", clock.now() - age, "mqtt://127.0.0.1:1999")
    assert run("users link admin").startswith(f"http://127.0.0.1:{web}/login")
    assert run("devices add d1 --json")["server"] == f"mqtt://127.0.0.1:{mqtt}"


def test_a_stay_from_admission_to_erasure(run, tmp_path):
    def holders():
        return [item["patient"] for item in run("devices list --json")["items"]]

    (plan := tmp_path / "plan.toml").write_text('profile = "copd"\n')
    run("patients add p1 --name Ann --record age=63")
    run("patients add p2")
    run("patients change p1 --bed 4")
    assert run("devices add d1 --patient p1 --json")["password"] != run("devices password d1").strip()
    run(f"patients plan p1 {plan}")
    assert run("patients plan p1") == plan.read_text()
    run("patients pause p1 10")
    run("devices assign d1 p2")
    assert holders() == ["p2"]
    run("patients discharge p2")
    assert holders() == [None]
    assert [(item["id"], item["bed"]) for item in run("patients list --json")["items"]] == [("p1", "4")]
    run("patients readmit p2")
    run("patients erase p1 --yes")
    assert [item["id"] for item in run("patients list --json")["items"]] == ["p2"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("init", "installation already"),
        ("patients add a/b", "must be 1 to 64"),
        ("patients add p1 --record age=700", "age"),
        ("patients add p1 --record age", "NAME=VALUE"),
        ("patients add p1 --team nobody", "no team"),
        ("devices add d1 --patient p9", "no patient 'p9'"),
        ("devices add d1 --unit weight=firkin", "firkin"),
        ("devices revoke d9", "no device 'd9'"),
    ],
)
def test_a_mistake_names_its_cause_and_changes_nothing(run, line, message):
    with pytest.raises(InputError, match=message):
        run(line)
    assert run("patients list --json")["items"] == run("devices list --json")["items"] == []
