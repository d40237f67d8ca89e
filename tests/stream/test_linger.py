import pytest

from heartward_stream.ingest.linger import BRIEF_SECONDS, LONGEST_SECONDS, Linger

COMMIT_SECONDS = 0.003


def last_wait(linger, devices, start, end, eager=()):
    """Each device publishes once a second, and an eager client as soon as it is answered."""
    now, before, wait = start, start, 0
    while now < end:
        due = {f"d{number % devices}" for number in range(int(before * devices), int(now * devices))} | set(eager)
        if due:
            wait = linger.after(due, due, now)
        before, now = now, now + COMMIT_SECONDS + wait
    return wait


@pytest.mark.parametrize(("devices", "seconds"), [(1, 0), (24, 0), (1000, 0.015), (20_000, LONGEST_SECONDS)])
def test_the_wait_grows_with_the_ward_up_to_a_limit(devices, seconds):
    assert last_wait(Linger(), devices, 0, 5) == pytest.approx(seconds, abs=0.001)


def test_a_client_that_waits_for_each_answer_is_not_held_to_a_large_wards_pace():
    linger = Linger()
    assert last_wait(linger, 10_000, 0, 5) == LONGEST_SECONDS
    assert last_wait(linger, 10_000, 5, 6.2, eager=["gateway"]) == BRIEF_SECONDS
    assert last_wait(linger, 10_000, 6.2, 8) == LONGEST_SECONDS


def test_a_client_that_sends_alone_never_waits():
    assert last_wait(Linger(), 0, 0, 2, eager=["agent"]) == 0
