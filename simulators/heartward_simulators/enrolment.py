"""Admits a simulated ward to an installation."""

from pathlib import Path

from msgspec.structs import replace

from heartward.clinic import devices, plans
from heartward.clinic.access import OPERATOR
from heartward.clinic.certificates import own_authority
from heartward.clinic.patients import Details, check_details
from heartward.clinic.register import Register
from heartward.core.errors import InputError
from heartward.core.plans import DEFAULT_PROFILE
from heartward.storage.health import mqtt_address
from heartward.storage.site import Site
from heartward_edge.config import Config
from heartward_simulators.ward import Patient, Ward

GATEWAY = "sim-gateway"


def gateway_config(
    site: Site, ward: Ward, spool: Path, server: str | None = None, ca_file: Path | None = None
) -> Config:
    """Enrols the ward, and gives the login of the one gateway that sends for all of it."""
    server, ca_file = server or mqtt_address(site), ca_file or own_authority(site)
    try:
        login = Config(server=server, id=GATEWAY, password="", spool=spool, ca_file=ca_file, unencrypted=True)
    except ValueError as error:
        raise InputError(str(error)) from None
    return replace(login, password=_enrol(site, ward))


def _enrol(site: Site, ward: Ward) -> str:
    """Adds what is missing, so it can be run again. Returns a fresh password for GATEWAY."""
    known = {device.id for device in devices.list_devices(site, OPERATOR)}
    password = (devices.renew_password if GATEWAY in known else devices.add_device)(site, OPERATOR, GATEWAY)
    with site.database.write() as connection:
        register = Register(connection, site.now(), [patient.id for patient in ward.patients])
        for patient in ward.patients:
            if patient.device in known:
                register.change(OPERATOR, patient.id, check_details(Details(record=patient.record)))
            else:
                details = Details(name=patient.label, bed=patient.bed, record=patient.record)
                register.admit(OPERATOR, patient.id, check_details(details), _plan(patient))
        register.save()
        for patient in ward.patients:
            if patient.device not in known:
                devices.insert_device(connection, OPERATOR, site.now(), patient.device, patient.id, gateway=GATEWAY)
    for patient in ward.patients:
        if patient.device in known and _plan(patient):
            plans.set_plan(site, OPERATOR, patient.id, _plan(patient))
    return password


def _plan(patient: Patient) -> str:
    profile = patient.scenario.profile if patient.scenario else DEFAULT_PROFILE
    return "" if profile == DEFAULT_PROFILE else f'profile = "{profile}"\n'
