"""The built-in MQTT endpoint. It routes nothing: it stores publishes, acknowledges them, and sends receipts."""

import asyncio
import secrets
import ssl
import time
from collections import defaultdict
from functools import partial

import msgspec
import structlog

from heartward.clinic.intake import Intake, Message, Outcome
from heartward.core.errors import InputError, UnavailableError
from heartward.core.messages.problems import oversized
from heartward.core.topics import PREFIX, Channel, topic
from heartward.storage.retrying import forever, until_done
from heartward.storage.site import Site
from heartward_stream.ingest.client import LOGIN_SECONDS, Client
from heartward_stream.ingest.linger import Linger
from heartward_stream.ingest.mqtt.connection import Connect, Publish
from heartward_stream.ingest.mqtt.wire import Reason
from heartward_stream.ingest.turns import Turn, Turns

MAX_CONNECTIONS_A_LOGIN = 64
SWEEP_SECONDS = 2.0
BUSY_BYTES = 1 << 18

log = structlog.get_logger()


class Endpoint:
    def __init__(self, site: Site, intake: Intake) -> None:
        self._site = site
        self._intake = intake
        self._roster = intake.roster
        self.clients: set[Client] = set()
        self._logins: defaultdict[str, dict[str, Client]] = defaultdict(dict)
        self.turns = Turns(self.clients, self._logins, self._roster.gateways)
        self._linger = Linger()
        self._tasks = asyncio.TaskGroup()

    async def run(self) -> None:
        settings = self._site.settings.mqtt
        await until_done("load devices", self._roster.refresh)
        tls = self._tls()
        try:
            server = await asyncio.get_running_loop().create_server(
                lambda: Client(self),
                settings.host,
                settings.port,
                backlog=4096,
                ssl=tls,
                ssl_handshake_timeout=LOGIN_SECONDS if tls else None,
            )
        except OSError as error:
            raise InputError(f"mqtt.port: cannot listen on {settings.host}:{settings.port}: {error}") from error
        try:
            async with self._tasks:
                self._tasks.create_task(forever("store messages", self._store))
                self._tasks.create_task(forever("sweep connections", self._sweep, SWEEP_SECONDS))
        finally:
            server.close()

    def _tls(self) -> ssl.SSLContext | None:
        settings, home = self._site.settings.mqtt, self._site.home
        if settings.certificate is None:
            return None
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            context.load_cert_chain(home / settings.certificate, settings.key and home / settings.key)
        except OSError as error:
            raise InputError(f"mqtt.certificate and mqtt.key cannot be used: {error}") from error
        return context

    def log_in(self, client: Client, connect: Connect) -> None:
        self._tasks.create_task(self._log_in(client, connect))

    async def _log_in(self, client: Client, connect: Connect) -> None:
        reason = await self._verdict(connect)
        client.id = connect.client_id or secrets.token_hex(8)
        if reason:
            log.info("refusing a login", peer=client.peer, device=connect.user[:64], reason=reason.name)
        elif client not in self.clients:
            return
        else:
            # Client ids count within a login, so that no device can push another off.
            if earlier := self._logins[connect.user].get(client.id):
                earlier.mqtt.will = None
                earlier.close()
            self._logins[connect.user][client.id] = client
            client.login, client.digest = connect.user, self._roster.devices[connect.user].digest
        client.send(client.mqtt.answer_connect(reason, None if connect.client_id else client.id))
        client.resume()
        client.receive(b"")

    async def _verdict(self, connect: Connect) -> Reason:
        if not self._roster.accepts_login(connect.user, connect.password):
            try:
                await self._roster.refresh()
            except UnavailableError:
                return Reason.SERVER_UNAVAILABLE
            if not self._roster.accepts_login(connect.user, connect.password):
                return Reason.BAD_LOGIN
        others = self._logins[connect.user].keys() - {connect.client_id}
        return Reason.QUOTA_EXCEEDED if len(others) >= MAX_CONNECTIONS_A_LOGIN else Reason.SUCCESS

    def forget(self, client: Client) -> None:
        self.clients.discard(client)
        if client.login and self._logins[client.login].get(client.id) is client:
            del self._logins[client.login][client.id]

    async def _store(self) -> None:
        turns = await self.turns.take()
        messages = [
            _message(client.login, publish)
            for client, publishes in turns
            for publish in publishes
            if not publish.repeat
        ]
        outcome = await until_done("store messages", partial(self._intake.accept, messages, self._site.now()))
        self._acknowledge(turns, messages, outcome)
        devices = {message.device for message in messages}
        wait = self._linger.after((client for client, _ in turns), devices, time.monotonic())
        if self.turns.waiting_bytes < BUSY_BYTES:
            await asyncio.sleep(wait)

    def _acknowledge(self, turns: list[Turn], messages: list[Message], outcome: Outcome) -> None:
        answers: defaultdict[Client, list[bytes]] = defaultdict(list)
        cut_off, index, success = [], -1, Reason.SUCCESS
        refused = outcome.problems.keys() - outcome.stored
        for client, publishes in turns:
            packets, answer = answers[client], client.mqtt.answer_publish
            for publish in publishes:
                index += not publish.repeat
                if publish.repeat or index not in refused:
                    packets.append(answer(publish, success))
                elif index not in outcome.denied:
                    packets.append(answer(publish, Reason.PAYLOAD_INVALID))
                elif client.mqtt.version == 5 or client.login in self._roster.gateways:
                    packets.append(answer(publish, Reason.NOT_AUTHORISED))
                else:
                    # Closing is 3.1.1's only way to say no. A gateway is spared, for its other devices' sake.
                    cut_off.append(client)
        for device, receipt in outcome.receipts(messages).items():
            name, payload = topic(device, Channel.RECEIPT), msgspec.json.encode(receipt)
            for login in (device, self._roster.devices[device].gateway or ""):
                for client in self._logins.get(login, {}).values():
                    answers[client].append(client.deliver(name, payload))
        for client, packets in answers.items():
            client.send(b"".join(packets))
        for client in cut_off:
            client.close(flush=True)

    async def _sweep(self) -> None:
        """Close connections that are idle, or whose login was revoked or changed."""
        now, devices = time.monotonic(), self._roster.devices
        for client in list(self.clients):
            if client.is_idle(now):
                client.close()
            elif client.login and (devices[client.login].revoked or devices[client.login].digest != client.digest):
                client.mqtt.will = None
                client.close()


def _message(login: str, publish: Publish) -> Message:
    device, channel = "", publish.topic
    if channel.startswith(PREFIX):
        device, _, channel = channel.removeprefix(PREFIX).partition("/")
    refusal = oversized(publish.oversize) if publish.oversize else None
    return Message(device, publish.payload, channel, publish.retain, None, refusal, login)
