"""What /metrics says about paging."""

from prometheus_client import CollectorRegistry

from heartward.core.clock import SECOND
from heartward_dashboard.metrics import Installation


def test_a_page_is_pending_while_it_fails_and_timed_once_it_is_sent(hooked, receiver):
    registry = CollectorRegistry()
    registry.register(Installation(hooked.site))

    def metric(name, **labels):
        return registry.get_sample_value(f"heartward_{name}", labels)

    def attempts():
        return [metric("page_log_entries", outcome=outcome) for outcome in ("failed", "sent")]

    receiver.answers["/hook"] = [(503, {"Retry-After": "20"})]
    hooked.open("p1")
    assert metric("outbox_events") == 1
    hooked.wait(5 * SECOND)
    assert (metric("outbox_events"), metric("pending_pages"), metric("oldest_pending_page_seconds")) == (0, 1, 5)
    assert attempts() == [1, 0]
    assert metric("first_page_seconds", priority="high", quantile="0.5") is None
    hooked.wait(30 * SECOND)
    assert (metric("pending_pages"), metric("oldest_pending_page_seconds")) == (0, 0)
    assert attempts() == [1, 1]
    assert metric("first_page_seconds", priority="high", quantile="0.5") == 20
