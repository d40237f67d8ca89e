"""A clinic that has run for a month."""

from itertools import count

from sqlalchemy import delete

from benchmarks.growth import files
from benchmarks.growth.past import write_past
from heartward.clinic import channels, devices, patients, policies, rotas
from heartward.clinic.access import OPERATOR
from heartward.clinic.teams import add_team
from heartward.core.channels import ChannelKind
from heartward.core.policies import Policy
from heartward.core.rotas import Rota
from heartward.storage.tables.stream import changes
from tests.support.installation import Installation
from tests.support.staff import bearer, new_user

PATIENTS = 500
TEAMS = 5
NURSES_IN_A_TEAM = 8


class Clinic(Installation):
    """`receiver` takes its pages. The first of its patients is the one with a month of readings."""

    def __init__(self, home, scale, receiver):
        super().__init__(home, partitions=8)
        self.scale, self.receiver = scale, receiver
        self.teams = [f"team{number}" for number in range(TEAMS * scale)]
        self.patients = [f"p{number:05}" for number in range(PATIENTS * scale)]
        self.charted = self.patients[0]
        self._spare = count(len(self.patients) - 1, -1)
        for team in self.teams:
            self._staff(team)
        self._admit()
        write_past(self.site, self.patients, scale)
        self.nurse = bearer(self.site, self.nurses(self.teams[0])[0])

    def spare_patient(self):
        """One with a month of alarms, whom nothing has changed yet."""
        return self.patients[next(self._spare)]

    def nurses(self, team):
        return [f"{team}-nurse{number}" for number in range(NURSES_IN_A_TEAM)]

    def rota(self, team):
        people = self.nurses(team)
        shifts = [{"people": people[:4], "end": "20:00"}, {"people": people[4:], "start": "20:00"}]
        return Rota(timezone="Europe/London", shifts=shifts)

    def policy(self, team):
        steps = [{"rotas": [team]}, {"users": self.nurses(team)[:2]}]
        return Policy(high=steps, medium=steps)

    def add_channel(self, name, user=None):
        new = channels.NewChannel(name, ChannelKind.WEBHOOK, self.receiver.url, "", user, None if user else False)
        channels.add_channel(self.site, OPERATOR, new)
        return name

    def _staff(self, team):
        add_team(self.site, OPERATOR, team)
        for nurse in self.nurses(team):
            self.add_channel(nurse, new_user(self.site, "clinician", [team], nurse))
        rotas.set_rota(self.site, OPERATOR, team, self.rota(team))
        policies.set_policy(self.site, OPERATOR, team, self.policy(team))

    def _admit(self):
        records = files.records(len(self.patients)).to_dict("records")
        admissions = [
            patients.Admission(
                id=patient,
                name=f"Patient Number{number}",
                team=self.teams[number % len(self.teams)],
                bed=str(number),
                at_home=number % 3 == 1,
                record=record,
            )
            for number, (patient, record) in enumerate(zip(self.patients, records, strict=True))
        ]
        patients.admit(self.site, OPERATOR, admissions)
        with self.site.database.write() as connection:
            for patient in self.patients:
                devices.insert_device(connection, OPERATOR, self.site.now(), f"d{patient}", patient)
            # Nothing sends readings here. If the engine knew these patients, it would raise an alarm for each.
            connection.execute(delete(changes))
