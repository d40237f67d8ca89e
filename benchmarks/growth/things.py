"""What a route or a command acts on."""

from functools import cached_property

from sqlalchemy import func, select

from heartward.clinic import answers, devices, held, patients, rotas
from heartward.clinic.access import OPERATOR
from heartward.clinic.page_links import link_to
from heartward.core.clock import DAY, HOUR, iso
from heartward.core.records import Readings
from heartward.storage.tables.alarms import alarms
from heartward.storage.tables.devices import assignments
from heartward.storage.tables.oncall import pages
from heartward.storage.tables.staff import tokens
from tests.support.staff import frame, fresh, new_user, open_alarm, secret_of


class Things:
    """Each is made on first use. Work that changes nothing gets the patient with the longest history."""

    model = "coronary"

    def __init__(self, clinic, *, changing):
        self.clinic, self.site, self.scale, self._changing = clinic, clinic.site, clinic.scale, changing
        self.team, self.now, self.new = clinic.teams[0], self.site.now(), fresh("new")
        self.nurse = clinic.nurses(self.team)[0]

    def __getitem__(self, name):
        """For `str.format_map`."""
        return getattr(self, name)

    def ago(self, span):
        return iso(self.now - span)

    def _first(self, query):
        with self.site.database.read() as connection:
            return connection.execute(query).first()

    @cached_property
    def patient(self):
        return self.clinic.spare_patient() if self._changing else self.clinic.charted

    @property
    def device(self):
        return f"d{self.patient}"

    @cached_property
    def discharged(self):
        patients.discharge(self.site, OPERATOR, self.patient)
        return self.patient

    @cached_property
    def alarm(self):
        if self._changing:
            return open_alarm(self.site, self.patient)
        return self._first(select(alarms.c.id).where(alarms.c.patient == self.patient)).id

    @cached_property
    def shelved(self):
        return answers.shelve(self.site, OPERATOR, self.alarm, "Known", self.now + HOUR).id

    @cached_property
    def link(self):
        """The end of the address in a page."""
        recent = select(pages).where(pages.c.news == "alarm", pages.c.created < self.now - 2 * HOUR)
        return link_to(self.site, self._first(recent.order_by(pages.c.id.desc()).limit(1))).rpartition("/")[2]

    @cached_property
    def move(self):
        """The device has just gone to another patient."""
        devices.assign(self.site, OPERATOR, self.device, self.clinic.spare_patient())
        return self._first(select(func.max(assignments.c.id)))[0]

    @cached_property
    def holding(self):
        """A device with readings that wait for staff."""
        with self.site.database.write() as connection:
            for time in range(self.now - DAY, self.now, DAY // (100 * self.scale)):
                held.hold(connection, Readings.of(self.patient, self.device, frame([time], weight=80), self.now))
        return self.device

    @cached_property
    def user(self):
        return new_user(self.site, "clinician", [self.team])

    @cached_property
    def token(self):
        secret_of(self.site, self.user)
        return self._first(select(func.max(tokens.c.id)))[0]

    @cached_property
    def channel(self):
        return self.clinic.add_channel(fresh("channel"))

    @cached_property
    def rota(self):
        rotas.set_rota(self.site, OPERATOR, name := fresh("rota"), self.clinic.rota(self.team))
        return name

    @cached_property
    def override(self):
        return rotas.add_override(self.site, OPERATOR, self.rota, self.nurse, self.now, self.now + HOUR)
