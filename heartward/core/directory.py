"""Turns a team's policy into the people and channels that each step reaches at a given time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from heartward.core.alarms import Priority
from heartward.core.channels import Channel
from heartward.core.policies import Policy, Step
from heartward.core.rotas import WEEK, Rota, Span

_DEFAULT_POLICY = Policy()


class Responder(NamedTuple):
    """A clinician or an admin whose account is in use."""

    admin: bool
    teams: frozenset[str]


class Recipient(NamedTuple):
    user: str | None
    channels: tuple[Channel, ...]
    """A person's, in the order to try them, or one shared channel."""

    @property
    def name(self) -> str:
        return self.user or f"channel {self.channels[0].id}"


class Rung(NamedTuple):
    """A step, as it stands at one time."""

    recipients: list[Recipient]
    absent: list[str]
    """Why each of the others that it names cannot be paged."""
    wait: int


@dataclass(frozen=True)
class Directory:
    """A team of None is the operator: it gets the alarms about the system."""

    responders: Mapping[str, Responder]
    channels: Mapping[str, Channel]
    rotas: Mapping[str, Rota]
    overrides: Mapping[str, Sequence[Span]]
    policies: Mapping[str, Policy]

    def policy(self, team: str | None) -> Policy:
        return self.policies.get(team or "", _DEFAULT_POLICY)

    def ladder(self, team: str | None, priority: Priority, now: int) -> list[Rung]:
        """If the policy reaches nobody, or there is none: the team, then the admins, or else the shared channels."""
        rungs = [self._rung(step, team, priority, now) for step in self.policy(team).steps(priority)]
        shared = self._channels_of(None)
        copies = [Recipient(None, (channel,)) for channel in shared if channel.everything]
        wait = Step().wait(priority)
        if not any(rung.recipients for rung in rungs):
            members = [user for user, responder in self.responders.items() if not responder.admin]
            admins = [user for user, responder in self.responders.items() if responder.admin]
            people = [reached for users in (members, admins) if (reached := self._reached(users, team, now))]
            last_resort = copies or [Recipient(None, (channel,)) for channel in shared]
            rungs += [Rung(recipients, [], wait) for recipients in people or [last_resort] if recipients]
        for rung in rungs:
            if rung.recipients:
                rung.recipients.extend([copy for copy in copies if copy not in rung.recipients])
        return rungs

    def _rung(self, step: Step, team: str | None, priority: Priority, now: int) -> Rung:
        on_call = {rota: self.rotas[rota].on_call(now, self.overrides.get(rota, ())) for rota in step.rotas}
        users = list(dict.fromkeys([*filter(None, on_call.values()), *step.users]))
        channels = [self.channels[channel] for channel in dict.fromkeys(step.channels) if channel in self.channels]
        shared = [Recipient(None, (channel,)) for channel in channels if not channel.stopped]
        absent = [f"nobody is on call in rota {rota}" for rota, user in on_call.items() if user is None]
        absent += [why for user in users if (why := self.why_unreachable(user, team))]
        absent += [f"channel {name} is out of use" for name in set(step.channels) - {r.channels[0].id for r in shared}]
        return Rung(self._reached(users, team, now) + shared, absent, step.wait(priority))

    def _reached(self, users: Iterable[str], team: str | None, now: int) -> list[Recipient]:
        return [
            Recipient(user, tuple(sorted(self._channels_of(user), key=lambda c: (c.paused_until > now, c.position))))
            for user in users
            if self.why_unreachable(user, team) is None
        ]

    def _channels_of(self, user: str | None) -> list[Channel]:
        return self._channels_in_use.get(user, [])

    @cached_property
    def _channels_in_use(self) -> dict[str | None, list[Channel]]:
        """By user. The shared ones are under None."""
        found: dict[str | None, list[Channel]] = {}
        for channel in self.channels.values():
            if not channel.stopped:
                found.setdefault(channel.user, []).append(channel)
        return found

    def why_unreachable(self, user: str, team: str | None) -> str | None:
        if (responder := self.responders.get(user)) is None:
            return f"{user} is not a clinician or an admin"
        if not responder.admin and team not in responder.teams:
            return f"{user} is not in team {team}"
        return None if self._channels_of(user) else f"{user} has no channel"

    def gaps(self, step: Step, team: str, now: int) -> list[Span]:
        """The times in the coming week at which a step would reach nobody."""
        if self._rung(step.model_copy(update={"rotas": ()}), team, Priority.HIGH, now).recipients:
            return []
        covered = sorted(
            (span.start, span.end)
            for rota in step.rotas
            for span in self.rotas[rota].schedule(now, now + WEEK, self.overrides.get(rota, ()))
            if span.user and self.why_unreachable(span.user, team) is None
        )
        gaps, reach = [], now
        for start, end in [*covered, (now + WEEK, now + WEEK)]:
            if start > reach:
                gaps.append(Span(reach, start))
            reach = max(reach, end)
        return gaps

    def why_unsound(self, team: str, now: int) -> str | None:
        """Why a team's policy must be refused: it names what does not exist, or could end with nobody."""
        for priority in Priority:
            steps = self.policy(team).steps(priority)
            for step in steps:
                for rota in set(step.rotas) - set(self.rotas):
                    return f"there is no rota {rota!r}"
                for user in set(step.users) - set(self.responders):
                    return f"there is no clinician or admin {user!r}"
                for name in step.channels:
                    if name not in self.channels or self.channels[name].user is not None:
                        return f"there is no shared channel {name!r}"
            if steps and (why := self._why_not_last(steps[-1], team, now)):
                return f"{priority} alarms could end with nobody: in their last step, {why}"
        return None

    def _why_not_last(self, step: Step, team: str, now: int) -> str | None:
        """Overrides pass, and a rota's people all have their turn, so a rota counts only if it is whole by itself."""
        reasons = [self.why_unreachable(user, team) for user in step.users]
        for name in step.rotas:
            rota = self.rotas[name]
            faults = [self.why_unreachable(person, team) for person in sorted(rota.people)]
            if any(span.user is None for span in rota.schedule(now, now + 2 * WEEK)):
                faults.append(f"rota {name} has gaps")
            reasons.append(next(filter(None, faults), None))
        if step.channels or None in reasons:
            return None
        return " and ".join(filter(None, reasons)) or "nobody is named"
