from heartward.clinic import answers, patients
from heartward.clinic.access import OPERATOR
from heartward.clinic.review import Noisy, review
from heartward.core.alarms import Priority
from heartward.core.clock import DAY, SECOND
from tests.support.staff import open_alarm

NOW = 1_800_000_000_000


def test_a_review_counts_the_alarms_of_its_span_and_how_they_were_answered(new_site, database_settings):
    site = new_site(database_settings, now=lambda: NOW)
    patients.admit(site, OPERATOR, [patients.Admission(id="p1", name="Ann"), patients.Admission(id="p2", name="Bo")])
    open_alarm(site, "p1", arrival=NOW - 3 * DAY)
    open_alarm(site, "p1", Priority.LOW, arrival=NOW - DAY)
    for seconds, real in ((10, True), (20, True), (90, False)):
        alarm = open_alarm(site, "p2", device="d2", arrival=NOW - seconds * SECOND)
        answers.close(site, OPERATOR, alarm, real=real, acted=seconds == 10)

    found = review(site, OPERATOR, NOW - 2 * DAY, NOW)

    assert (found.alarms, found.by_priority) == (4, {"high": 3, "medium": 0, "low": 1})
    assert found.patient_days == (DAY + 90 * SECOND) / DAY
    assert (found.answered, found.median_seconds_to_answer, found.p90_seconds_to_answer) == (3, 20, 90)
    assert (found.closed, found.share_real, found.share_acted) == (3, 2 / 3, 1 / 3)
    assert (found.patients, found.devices) == ([Noisy("p2", "Bo", 3), Noisy("p1", "Ann", 1)], [Noisy("d2", "d2", 3)])
