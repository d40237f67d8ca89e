"""The public calls, against the web part alone and against a whole installation."""

import subprocess
import sys

import pytest

from heartward.clinic import patients
from heartward.clinic.access import OPERATOR
from heartward.core.topics import MAX_MESSAGE_BYTES
from tests.support.programs import eventually
from tests.support.staff import fresh, open_alarm, write_history

pytestmark = pytest.mark.xdist_group("screens")


def test_readings_are_stored_or_listed_as_rejects(running):
    patient, device = fresh("p"), fresh("d")
    running.api.post("/patients", json={"id": patient, "name": "Ada", "record": {"age": 63}}).raise_for_status()
    assert len(running.api.post("/devices", json={"id": device, "patient": patient}).json()["password"]) >= 32
    assert "password" not in running.api.get(f"/devices/{device}").json()
    there = f"/patients/{patient}/readings"
    frame = {"id": 7, "time": [1700000000, 1700000001.5], "heart_rate": [72, 0], "spo2": [101, None]}
    answer = running.api.post(there, json=frame).json()
    refused = {"signal": "spo2", "time": "2023-11-14T22:13:20Z", "value": 101}
    assert (answer["id"], answer["stored"]) == (7, True)
    assert answer["refused"][0].items() >= refused.items()
    assert running.items("/rejects", patient=patient)[0].items() >= refused.items()
    found = eventually(lambda: running.items(there, signal="heart_rate"))
    assert [(each["time"], each["value"]) for each in found] == [
        ("2023-11-14T22:13:20Z", 72),
        ("2023-11-14T22:13:21.500Z", 0),
    ]
    assert [
        each["value"] for each in running.items(there, **{"from": 1700000001, "to": "2024-01-01T00:00:00+01:00"})
    ] == [0]
    for payload, status, cause in ((b"{", 422, "malformed"), (b" " * (MAX_MESSAGE_BYTES + 1), 413, "too large")):
        answer = running.api.post(there, content=payload)
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True)
    assert len(running.items("/rejects", patient=patient)) == 3
    running.api.post(f"/patients/{patient}/discharge")
    assert running.api.post(there, json={"heart_rate": 70}).status_code == 409


@pytest.mark.parametrize("limit", [1, 2, 5])
def test_pages_of_readings_lose_and_repeat_nothing_when_times_are_shared(running, team, limit):
    patient = team.admit()
    for device in "abc":
        write_history(team.site, patient, [1000, 2000, 2000], device, heart_rate=[60, 61, 62], spo2=[95, 96, 96])
    whole = running.items(f"/patients/{patient}/readings")
    assert len(whole) == 3 * 5
    assert running.items(f"/patients/{patient}/readings", limit=limit) == whole


def test_a_mistake_gets_one_sentence_that_names_it(running, team):
    patient = team.admit()
    for method, path, options, status, named in [
        ("POST", "/patients", {"json": {"id": patient}}, 409, "exists already"),
        ("POST", "/patients", {"json": {"id": "p", "nmae": "x"}}, 422, "nmae"),
        ("POST", "/patients", {"content": "{'id': 1}", "headers": {"Content-Type": "application/json"}}, 422, "quotes"),
        (
            "POST",
            "/patients",
            {"content": b'{"id": "\\ud800"}', "headers": {"Content-Type": "application/json"}},
            422,
            "id",
        ),
        ("POST", "/patients", {"json": {"id": "p", "name": "x" * (5 << 20)}}, 413, "4 MiB"),
        ("GET", f"/patients/{patient}/readings?signal=pulse", {}, 422, "heart_rate"),
        ("GET", f"/patients/{patient}/readings?from=2027-01-02T08:00", {}, 422, "timezone"),
        ("PUT", f"/patients/{patient}/plan", {"json": {"text": "[spo2]\nlow.limit = 300"}}, 422, "spo2.low.limit"),
    ]:
        answer = running.api.request(method, path, **options)
        assert (answer.status_code, named in answer.json()["detail"]) == (status, True), answer.text


def test_a_file_about_someone_else_is_not_uploaded_unasked(running, team):
    there = f"/patients/{team.admit()}/upload"
    files = {"file": ("a.csv", "patient,time,heart_rate\nMRN-9,2026-01-01T00:00:00Z,70\n")}
    assert "MRN-9" in running.api.post(there, files=files).json()["detail"]
    assert running.api.post(there, files=files, data={"patient": "MRN-9"}).json()["readings"] == 1


def test_an_erased_patient_is_gone_from_the_api_and_the_live_ward(running, team):
    patient = team.admit(name="Zebulon Erased")
    alarm = open_alarm(team.site, patient)
    eventually(lambda: alarm in running.api.get("/ward").json().get("alarms", {}))
    running.api.delete(f"/patients/{patient}").raise_for_status()
    eventually(lambda: patient not in running.api.get("/ward").text)
    assert {running.api.get(path).status_code for path in (f"/patients/{patient}/readings", f"/alarms/{alarm}")} == {
        404
    }
    assert [each["completed"] for each in running.items("/erasures") if each["patient"] == patient] == [None]
    assert "Zebulon" not in str(running.items("/audit", patient=patient))


def test_without_the_engine_it_is_alive_but_not_ready(new_site, serve):
    site = new_site({})
    patients.admit(site, OPERATOR, [patients.Admission(id="p1", name="Zebulon")])
    open_alarm(site, "p1")
    api = serve(site)
    alive, ready, metrics = (api.get(api.base_url.join(path)) for path in ("/healthz", "/readyz", "/metrics"))
    assert (alive.status_code, ready.status_code) == (200, 503)
    for line in (
        "heartward_ready 0.0",
        "heartward_patients 1.0",
        'open_alarms{kind="physiological",priority="high"} 1.0',
    ):
        assert line in metrics.text
    assert "p1" not in metrics.text


def test_metrics_count_rejects(new_site, serve):
    site = new_site({})
    patients.admit(site, OPERATOR, [patients.Admission(id="p1")])
    api = serve(site)
    assert "heartward_rejects 0.0" in api.get(api.base_url.join("/metrics")).text
    api.post("/patients/p1/readings", json={"heart_rate": 72, "spo2": 300, "temperature": 98.6}).raise_for_status()
    assert "heartward_rejects 2.0" in api.get(api.base_url.join("/metrics")).text


def test_the_web_part_starts_without_the_slow_libraries():
    script = """
import sys
from heartward_dashboard.app import create_app
create_app(None)
print(*{"numba", "pandas", "plotly", "pyarrow", "apprise"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"
