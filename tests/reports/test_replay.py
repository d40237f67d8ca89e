import csv
import io
import json

import pytest

from heartward.core.clock import MINUTE, iso
from tests.support.bedside import START
from tests.support.browser import chromium
from tests.support.programs import heartward


def recording(path, rates):
    rows = (f"{iso(START + minute * MINUTE)},{rate},x\n" for minute, rate in enumerate(rates))
    path.write_text("time,heart_rate,remark\n" + "".join(rows))
    return path


@pytest.fixture
def unwell(tmp_path):
    """A blip that only fixed limits see, then a tachycardia that worsens and passes, then a slow rise."""
    rates = [70] * 9 + [125] + [70] * 20 + [150] * 10 + [180] * 5 + [70, 71] * 90 + [100, 101] * 20
    return recording(tmp_path / "<b>ann.day1.csv", rates)


@pytest.fixture
def page():
    with chromium() as browser:
        yield browser.new_page()


@pytest.fixture
def fixed(tmp_path):
    (tmp_path / "fixed.toml").write_text('profile = "fixed-limits"')
    return tmp_path / "fixed.toml"


def test_an_alarm_has_a_row_for_its_opening_and_for_each_rise(unwell, tmp_path):
    done = heartward("replay", unwell, "--alarms", tmp_path / "alarms.csv")
    medium, high, low = csv.DictReader(io.StringIO((tmp_path / "alarms.csv").read_text()))
    assert list(medium) == ["recording", "signal", "direction", "priority", "start", "end", "kind", "reason"]
    assert list(high.values())[:7] == [
        *("<b>ann", "heart_rate", "high", "high"),
        *(iso(START + 41 * MINUTE), iso(START + 89 * MINUTE), "physiological"),
    ]
    assert (medium["priority"], medium["end"], low["priority"], low["end"]) == ("medium", high["start"], "low", "")
    assert "remark" in done.stderr
    assert done.stdout == ""


def test_a_bad_file_is_named_and_costs_the_others_nothing(unwell, tmp_path):
    (tmp_path / "bad.csv").write_text("time,heart_rate\n01/02/2027 08:00,70\n")
    done = heartward("replay", tmp_path / "bad.csv", unwell, tmp_path / "absent.csv", status=2)
    assert len(done.stdout.splitlines()) == 4
    assert all(name in done.stderr for name in ("2 of 3", "bad.csv", "absent.csv"))


def test_a_wrong_plan_and_an_output_over_an_input_are_refused(unwell, fixed):
    assert "overwritten" in heartward("replay", unwell, "--alarms", unwell, status=2).stderr
    fixed.write_text("spo2.low.limit = 105")
    assert "fixed.toml: plan: spo2.low.limit" in heartward("replay", unwell, "--plan", fixed, status=2).stderr


def test_the_page_compares_two_plans_with_no_network(unwell, fixed, tmp_path, page):
    done = heartward("replay", unwell, "--compare", fixed, "--report", tmp_path / "report.html", "--json")
    document = json.loads(done.stdout)
    assert (len(document["alarms"]), len(document["compared"]["alarms"])) == (3, 2)
    assert document["per_patient_day"]["high"] == pytest.approx(1440 / 264)

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    page.wait_for_selector(".chart .main-svg")
    assert page.locator("summary").all_inner_texts()[:3] == [
        "Only default plan: 1",
        "Only fixed.toml: 1",
        "<b>ann: 3 physiological and 0 technical alarms",
    ]
    assert {"limit in force", "baseline", "high alarm, default plan"} <= set(
        page.locator(".legendtext").all_text_contents()
    )
    assert len(requests) == 1


def test_only_an_earlier_result_is_overwritten(unwell, tmp_path):
    (other := tmp_path / "other.csv").write_bytes(unwell.read_bytes())
    for option in ("--alarms", "--report"):
        assert "overwritten" in heartward("replay", option, other, unwell, status=2).stderr
    assert other.read_bytes() == unwell.read_bytes()
    for _ in range(2):
        heartward("replay", unwell, "--alarms", tmp_path / "out.csv", "--report", tmp_path / "out.html")
