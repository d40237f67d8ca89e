"""The ingest part: messages, staff changes and ticks, all into the input log."""

import asyncio
import time

from heartward.clinic.intake import Intake
from heartward.core.records import Tick
from heartward.storage.log.codec import encode
from heartward.storage.retrying import forever, until_done
from heartward.storage.site import Site
from heartward_stream.ingest.endpoint import Endpoint
from heartward_stream.ingest.subscriber import Subscriber

TICK_SECONDS = 1.0
CHANGES_SECONDS = 0.1


async def run(site: Site) -> None:
    inputs = await until_done("open the input log", lambda: site.open_log("inputs"))
    intake = Intake(site, inputs)
    receiver = Endpoint(site, intake) if site.settings.mqtt.url == "builtin:" else Subscriber(site, intake)

    async def tick() -> None:
        await asyncio.sleep(TICK_SECONDS)
        # A tick says that what was sent before it is in the log. Without one, overload shows as lag and not as silence.
        if (receiver.turns if isinstance(receiver, Endpoint) else receiver).is_behind:
            return
        body = encode(Tick(site.now()))
        await inputs.append([(partition, body) for partition in range(site.partitions)])

    async def relay() -> None:
        # Every batch of messages does this too.
        if time.monotonic() - intake.roster.refreshed_at >= CHANGES_SECONDS:
            await intake.roster.refresh()

    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(receiver.run())
        tasks.create_task(forever("relay staff changes", relay, CHANGES_SECONDS))
        tasks.create_task(forever("write ticks", tick))
