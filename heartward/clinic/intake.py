"""Accepts messages into the log. The MQTT endpoint, the broker's subscriber and HTTP all come through here."""

import asyncio
from collections import ChainMap
from collections.abc import Iterable, Iterator, MutableMapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from heartward.clinic.attribution import attribute
from heartward.clinic.device_news import Report
from heartward.clinic.device_reports import Filing
from heartward.clinic.roster import Device, Roster
from heartward.core.clock import iso
from heartward.core.frames import Frame, impossible
from heartward.core.messages import Decoded, decode_vitals
from heartward.core.messages.problems import Problem
from heartward.core.records import UNSTATED, Readings
from heartward.core.topics import Channel, MessageId, Receipt, Refusal, topic
from heartward.storage.log import Log, partition_of
from heartward.storage.log.codec import encode
from heartward.storage.site import Site

# In place of a device, for readings that staff enter. No real id starts with a bracket.
API_DEVICE = "(api)"
UPLOAD_DEVICE = "(upload)"

UPLOAD_ROWS_AT_ONCE = 1 << 16
REASONS_IN_A_RECEIPT = 5

LastUntimed = MutableMapping[tuple[str, str | None], int]


class Message(Struct, gc=False):
    device: str
    payload: bytes
    channel: str = Channel.VITALS
    retained: bool = False
    patient: str | None = None
    """Given only when staff name the patient, having been checked by the caller."""
    refusal: str | None = None
    """Why the transport would not take it. It only becomes a reject."""
    login: str | None = None
    """Who published it, where no broker has checked that they may."""


class Outcome(NamedTuple):
    """By position among the messages."""

    ids: dict[int, MessageId]
    stored: set[int]
    problems: dict[int, list[Problem]]
    denied: set[int]
    """Published under a login that may not speak for the device."""

    def receipts(self, messages: Sequence[Message]) -> dict[str, Receipt]:
        """By device."""
        receipts: dict[str, Receipt] = {}
        for index, message_id in self.ids.items():
            device = messages[index].device
            receipt = receipts.get(device) or receipts.setdefault(device, Receipt())
            if index in self.stored:
                receipt.stored.append(message_id)
            if problems := self.problems.get(index):
                reasons = [problem.reason for problem in problems[:REASONS_IN_A_RECEIPT]]
                if len(problems) > len(reasons):
                    reasons.append(f"and {len(problems) - len(reasons)} more")
                receipt.refused.append(Refusal(message_id, "; ".join(reasons)))
        return receipts


class Intake:
    def __init__(self, site: Site, inputs: Log) -> None:
        self._site = site
        self._inputs = inputs
        self._last_untimed: LastUntimed = {}
        self._filing = Filing(site)
        self.roster = Roster(site, inputs)

    async def accept(self, messages: Sequence[Message], arrival: int) -> Outcome:
        """On return, each message is durable in the log or among the rejects. After UnavailableError, call again."""
        await self.roster.refresh()
        devices = self.roster.devices
        outcome = Outcome({}, set(), {}, set())
        positions, reports, senders = [], [], []
        for index, message in enumerate(messages):
            device, login = devices.get(message.device), message.login
            is_active = device is not None and not device.revoked
            if login is not None and not (device and is_active and login in (message.device, device.gateway)):
                outcome.denied.add(index)
                outcome.problems[index] = [Problem(_why_denied(message))]
            elif message.refusal is not None:
                outcome.problems[index] = [Problem(message.refusal)]
            elif not is_active and message.patient is None:
                outcome.problems[index] = [Problem("the device is unknown or revoked")]
            elif message.channel == "vitals":
                positions.append(index)
                senders.append(device)
            else:
                reports.append(index)
        vitals = [messages[index] for index in positions]
        untimed = ChainMap({}, self._last_untimed)
        readings, held, decoded = self._decode(vitals, senders, arrival, untimed)
        outcome.ids.update({index: id for index, id in zip(positions, decoded.ids, strict=True) if id is not None})
        outcome.problems.update((positions[index], found) for index, found in decoded.problems.items())
        outcome.stored.update(map(positions.__getitem__, np.flatnonzero(np.bincount(decoded.message)).tolist()))
        await self._inputs.append(list(self._records(readings)))
        if reports or held or outcome.problems:
            filed = {
                index: self._report(messages[index], index in outcome.denied)
                for index in sorted({*reports, *outcome.problems})
            }
            await asyncio.to_thread(self._filing.file, filed, outcome.problems, held, arrival)
        # Only now, so that trying again gives the same times.
        self._last_untimed.update(untimed.maps[0])
        return outcome

    async def upload(
        self, patient: str, frames: Iterable[Frame], device: str = UPLOAD_DEVICE, *, judged: bool = False
    ) -> int:
        """Old data: unless `judged`, it only fills history, and pages nobody. Returns how many readings it kept."""
        count = 0
        for times, values in frames:
            values = np.where(impossible(values), np.nan, values)
            count += int(np.count_nonzero(~np.isnan(values)))
            for first in range(0, len(times), UPLOAD_ROWS_AT_ONCE):
                rows = slice(first, first + UPLOAD_ROWS_AT_ONCE)
                frame = Frame(times[rows], values[rows])
                readings = Readings.of(patient, device, frame, self._site.now(), judged=judged)
                await self._inputs.append(list(self._records(readings)))
        return count

    def _report(self, message: Message, denied: bool) -> Report:
        if denied:
            return Report(message.login or "", None, message.channel, b"")
        device = self.roster.devices.get(message.device)
        patient = message.patient or (device.patient if device else None)
        return Report(message.device, patient, message.channel, message.payload)

    def _decode(
        self, messages: Sequence[Message], devices: Sequence[Device | None], arrival: int, untimed: LastUntimed
    ) -> tuple[Readings, list[Readings], Decoded]:
        """Readings for the log, readings held for staff, and what became of each message."""
        units = {index: device.units for index, device in enumerate(devices) if device and device.units}
        decoded = decode_vitals([message.payload for message in messages], units)
        accepted = _date(messages, decoded, arrival, untimed)
        patients = [
            message.patient or (device and device.patient) or ""
            for message, device in zip(messages, devices, strict=True)
        ]
        names, sent = [message.device for message in messages], decoded.sent.tolist()
        owners, waiting = decoded.message.copy(), np.zeros(len(accepted), np.bool_)
        for index, device in enumerate(devices):
            if device is None or (device.patient and not device.moves):
                continue
            first, end = np.searchsorted(decoded.message, (index, index + 1))
            turns, waiting[first:end] = attribute(device.moves, decoded.times[first:end], sent[index], arrival)
            for turn in sorted(set(turns.tolist())):
                rows = first + np.flatnonzero(turns == turn)
                # With no confirmed clock, a reading dated while the device lay aside may be its new patient's.
                holder = device.holders[turn] or (device.patient if waiting[rows[0]] else None)
                if holder is None:
                    accepted[rows] = False
                    reason = f"the device had no patient at {iso(decoded.times[rows[0]])} ({len(rows)} moments)"
                    decoded.problems.setdefault(index, []).append(Problem(reason))
                elif holder != patients[index]:
                    owners[rows] = len(patients)
                    patients.append(holder)
                    names.append(names[index])
                    sent.append(sent[index])
        readings = Readings(arrival, patients, names, np.array(sent, np.int64), owners, decoded.times, decoded.values)
        waiting &= accepted
        held = [readings.take(waiting & (owners == owner)) for owner in set(owners[waiting].tolist())]
        if waiting.any() or not accepted.all():
            readings = readings.take(accepted & ~waiting)
        return readings, held, decoded._replace(message=decoded.message[accepted])

    def _records(self, readings: Readings) -> Iterator[tuple[int, bytes]]:
        count = self._site.partitions
        partitions = np.array([partition_of(patient, count) for patient in readings.patients], np.int32)
        partitions = partitions[readings.message]
        for partition in np.flatnonzero(np.bincount(partitions)).tolist():
            for piece in readings.take(np.flatnonzero(partitions == partition)).pieces():
                yield partition, encode(piece)


def _why_denied(message: Message) -> str:
    if message.device:
        return f"{message.login} may not publish as {message.device[:64]!r}"
    return f"unknown topic {message.channel[:64]!r}: publish on {topic(message.login or '', Channel.VITALS)}"


def _date(messages: Sequence[Message], decoded: Decoded, arrival: int, last: LastUntimed) -> NDArray[np.bool_]:
    """Give the time of arrival to readings that have none. Returns which rows stand."""
    accepted = np.ones(len(decoded.times), np.bool_)
    untimed = np.flatnonzero(decoded.times == UNSTATED)
    for row, index in zip(untimed.tolist(), decoded.message[untimed].tolist(), strict=True):
        message = messages[index]
        if message.retained:
            accepted[row] = False
            reason = "a retained message needs a `time`, since it may be delivered long after it was sent"
            decoded.problems.setdefault(index, []).append(Problem(reason))
        else:
            # Time is part of a reading's identity, so two in one millisecond must not share it.
            source = (message.device, message.patient)
            time = max(arrival, last.get(source, 0) + 1)
            decoded.times[row] = last[source] = time
    return accepted
