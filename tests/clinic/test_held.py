from heartward.clinic import devices, held, patients
from heartward.clinic.access import OPERATOR
from heartward.core.records import Readings
from tests.support.staff import frame


def test_each_device_has_its_own_limit_of_held_messages(new_site, database_settings, monkeypatch):
    monkeypatch.setattr(held, "MOST_HELD", 3)
    site = new_site(database_settings)
    patients.admit(site, OPERATOR, [patients.Admission(id="p1")])
    for device in "ab":
        devices.add_device(site, OPERATOR, device, "p1")
    with site.database.write() as connection:
        refusals = [held.hold(connection, Readings.of("p1", each, frame([1], weight=80), 1)) for each in "abbbbaaa"]
    assert [at for at, reason in enumerate(refusals) if reason] == [4, 7]
