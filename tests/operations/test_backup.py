import json
import shutil
import threading
import time

import pytest
import tomlkit
from sqlalchemy import text

from heartward.clinic import erasure, upgrading
from heartward.clinic.access import OPERATOR
from heartward.core.clock import LATEST
from heartward.core.errors import InputError
from heartward.storage import migrations
from heartward.storage.backup import back_up, copying
from heartward.storage.site import Site
from tests.support.installation import Installation, Server
from tests.support.live_alarms import from_database
from tests.support.mqtt import device
from tests.support.programs import eventually, heartward
from tests.support.servers_fixtures import ON_KAFKA

PARTS = ["ingest", "engine", "history"]
START = int(time.time()) - 86400


def frame(first, rate, length=30):
    return {"time": list(range(START + first, START + first + length)), "heart_rate": [rate] * length}


def rates(site, patient="p1"):
    return site.history.read(patient, "heart_rate", 0, LATEST).values.tolist()


def serve(installation, home):
    """Serves a restored folder on the first installation's ports, and under its care."""
    installation.servers.append(server := Server(home, PARTS, home / "serve.log"))
    server.wait_until_ready()
    return Site(home)


def test_a_backup_made_under_load_restores_every_acknowledged_reading_and_goes_on(tmp_path):
    with Installation(tmp_path / "old", parts=PARTS) as old:
        login = (old.mqtt_port, "d1", old.admit("p1", "d1"))
        acknowledged, done = [], threading.Event()

        def send():
            with device(*login) as sender:
                while not done.wait(0.01):
                    sender.send(frame(len(acknowledged), 190, 1))
                    acknowledged.append(190)

        (sending := threading.Thread(target=send)).start()
        try:
            alarms = eventually(lambda: from_database(old.site, "p1"))
            before = len(acknowledged)
            heartward("backup", tmp_path / "backup", "--home", old.home)
        finally:
            done.set()
            sending.join()
        old.stop()
        heartward("restore", tmp_path / "backup", "--home", tmp_path / "new")
        new = serve(old, tmp_path / "new")
        with device(*login) as sender:
            sender.send(frame(len(acknowledged), 70, 7200))
        eventually(lambda: rates(new)[-1:] == [70] and from_database(new, "p1")[0][1])
        assert before <= rates(new).count(190) <= len(acknowledged)
        assert [alarm[0] for alarm in from_database(new, "p1")] == [alarm[0] for alarm in alarms]


@ON_KAFKA
def test_an_installation_moves_to_the_scaled_out_stores_and_back(servers, tmp_path):
    with Installation(tmp_path / "old", parts=PARTS) as old:
        old.admit("p0", "gateway")
        login = (old.mqtt_port, "d1", old.admit("p1", "d1", "gateway", name="Zoë", record={"age": 63}))
        with device(*login) as sender:
            sender.send(frame(0, 190))
            eventually(lambda: from_database(old.site, "p1") and rates(old.site))
        old.stop()
        old.start(["ingest"])
        with device(*login) as sender:
            sender.send(frame(30, 191))  # only in the log
        old.stop()
        heartward("backup", tmp_path / "backup", "--home", old.home)
        (home := tmp_path / "scaled").mkdir()
        settings = servers.fresh("log", "database", "history", "board") | {"mqtt": {"port": old.mqtt_port}}
        (home / "heartward.toml").write_text(tomlkit.dumps(settings))
        heartward("restore", tmp_path / "backup", "--home", home)
        scaled = serve(old, home)
        with device(*login) as sender:
            sender.send(frame(60, 70, 7200))
        expected = [190] * 30 + [191] * 30 + [70] * 7200
        eventually(lambda: rates(scaled) == expected and from_database(scaled, "p1")[0][1])
        assert len(from_database(scaled, "p1")) == 1
        heartward("patients", "add", "p2", "--home", home)
        heartward("backup", tmp_path / "again", "--home", home)
        assert "not empty" in heartward("restore", tmp_path / "again", "--home", tmp_path / "clash", status=2).stderr
    (home := tmp_path / "small").mkdir()
    (home / "heartward.toml").touch()
    heartward("restore", tmp_path / "again", "--home", home)
    assert (rates(Site(home)), from_database(Site(home), "p1")) == (expected, from_database(scaled, "p1"))
    listed = json.loads(heartward("patients", "list", "--json", "--home", home).stdout)["items"]
    assert [(item["id"], item["name"]) for item in listed] == [("p0", ""), ("p1", "Zoë"), ("p2", "")]


@pytest.mark.parametrize("known_from", ["the first folder", "a later backup", "a named list"])
def test_a_restore_does_not_bring_back_someone_erased_since(tmp_path, known_from):
    old = Installation(tmp_path / "old")
    for patient in ("p1", "p2"):
        old.admit(patient)
    back_up(old.site, tmp_path / "backups/monday")
    erasure.erase(old.site, OPERATOR, "p1")
    lists = [shutil.copy(old.home / "erased.txt", tmp_path / "kept.txt")] if known_from == "a named list" else []
    if known_from == "a later backup":
        back_up(old.site, tmp_path / "backups/tuesday")
    if known_from != "the first folder":
        shutil.rmtree(old.home)
    assert upgrading.restore(tmp_path / "backups/monday", tmp_path / "new", lists) == ["p1"]
    with Site(tmp_path / "new").database.read() as connection:
        assert connection.scalars(text("SELECT id FROM patients")).all() == ["p2"]


def test_a_restore_that_is_cut_short_cannot_be_served(tmp_path, monkeypatch):
    back_up(Installation(tmp_path / "old").site, backup := tmp_path / "backup")

    def fail(*_):
        raise OSError("the disk is full")

    monkeypatch.setattr(copying, "copy_history", fail)
    with pytest.raises(OSError, match="full"):
        upgrading.restore(backup, tmp_path / "new")
    assert not list(tmp_path.glob("*/*.copying*"))
    with pytest.raises(InputError, match="did not finish"):
        upgrading.upgrade(Site(tmp_path / "new"))


def test_nothing_is_overwritten_and_a_broken_backup_is_refused(tmp_path):
    site = Installation(tmp_path / "old").site
    back_up(site, backup := tmp_path / "backup")
    with pytest.raises(InputError, match="not empty"):
        back_up(site, backup)
    with pytest.raises(InputError, match="not empty"):
        upgrading.restore(backup, site.home)
    for file in ("history.db", "backup.json"):
        (backup / file).unlink()
        with pytest.raises(InputError, match=f"not a complete backup.*{file}"):
            upgrading.restore(backup, tmp_path / "new")


def test_an_upgrade_takes_a_backup_first_and_older_code_refuses_the_result(tmp_path, monkeypatch):
    old = Installation(tmp_path / "home")
    old.admit("p1")
    newer = shutil.copytree(migrations._FOLDER, tmp_path / "migrations")
    (newer / "versions/9999_next.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9999', '{migrations.VERSIONS[-1]}'\n"
        "def upgrade(): op.execute('ALTER TABLE patients ADD COLUMN added TEXT')\n"
    )
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "_FOLDER", newer)
        patch.setattr(migrations, "VERSIONS", [*migrations.VERSIONS, "9999"])
        upgrading.upgrade(old.site)
    with old.site.database.read() as connection:
        assert connection.execute(text("SELECT id, added FROM patients")).all() == [("p1", None)]
    for command in (["serve"], ["patients", "list"]):
        assert "newer heartward" in heartward(*command, "--home", old.home, status=2).stderr
    (backup,) = (old.home / "backups").iterdir()
    heartward("restore", backup, "--home", tmp_path / "back")
    assert "p1" in heartward("patients", "list", "--home", tmp_path / "back").stdout
