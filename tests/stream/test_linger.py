import pytest

from heartward_stream.ingest.linger import LONGEST_SECONDS, Linger

COMMIT_SECONDS = 0.003


def run(linger, devices, seconds, start=0.0, eager=()):
    """Each device publishes once a second, and an eager client as soon as it is answered. Gives the commits made."""
    now, before, commits = start, start, 0
    while now < start + seconds:
        due = [f"d{number % devices}" for number in range(int(before * devices), int(now * devices))] + list(eager)
        if due:
            linger.note(due, due, now)
            commits += 1
        before, now = now, now + COMMIT_SECONDS + linger.seconds
    return commits


@pytest.mark.parametrize(("devices", "seconds"), [(1, 0), (24, 0), (1000, 0.015), (20_000, LONGEST_SECONDS)])
def test_the_wait_grows_with_the_ward_up_to_a_limit(devices, seconds):
    run(linger := Linger(), devices, 5)
    assert linger.seconds == pytest.approx(seconds, abs=0.002)


def test_a_client_that_waits_for_each_answer_is_not_held_to_a_large_wards_pace():
    run(linger := Linger(), 10_000, 5)
    run(linger, 10_000, 3, start=5, eager=["gateway"])
    assert run(linger, 10_000, 1, start=8, eager=["gateway"]) > 0.5 / COMMIT_SECONDS
    run(linger, 10_000, 6, start=9)
    assert linger.seconds == LONGEST_SECONDS
