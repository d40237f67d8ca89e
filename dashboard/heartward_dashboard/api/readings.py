from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field
from sqlalchemy import Row

from heartward.clinic import readings
from heartward.clinic.intake import API_DEVICE, Message
from heartward.core.clock import EARLIEST, LATEST, from_datetime, iso
from heartward.core.errors import ConflictError
from heartward.core.records import MANUAL_DEVICE
from heartward.core.signals import SIGNALS, Signal
from heartward.core.topics import MAX_MESSAGE_BYTES
from heartward_dashboard.login import Clinician, Treated, seen
from heartward_dashboard.runtime import TheRuntime
from heartward_dashboard.shapes import Answer, Listing, Moment, When, encoded

router = APIRouter(tags=["readings"])

PAGE_READINGS = 10_000
MOST_READINGS = 100_000

_VITALS = {
    "requestBody": {
        "required": True,
        "description": "A reading or a frame, as on the `vitals` topic.",
        "content": {
            "application/json": {
                "schema": {"type": "object"},
                "example": {"time": "2027-01-02T08:00:00Z", "heart_rate": 72, "spo2": 97},
            }
        },
    }
}


class Refused(Answer):
    reason: str
    signal: Signal | None
    time: Moment | None
    value: float | None


class Accepted(Answer):
    id: str | int | None
    stored: bool = Field(description="Whether all that is not listed as refused is durable. If false, nothing is.")
    refused: list[Refused]
    detail: str = Field(description="The reasons for what was refused, in one sentence.")


class Reading(Answer):
    time: Moment
    value: float
    signal: Signal
    device: str
    struck: bool = Field(description="A clinician struck it out.")


@router.post("/patients/{patient}/readings", openapi_extra=_VITALS, responses={422: {"model": Accepted}})
async def send_readings(
    runtime: TheRuntime,
    request: Request,
    response: Response,
    actor: Clinician,
    row: Treated,
    manual: Annotated[bool, Query(description="A person took these readings.")] = False,
) -> Accepted:
    """One bad value does not refuse its neighbours. What is refused is also listed among the rejects."""
    if row.discharged is not None:
        raise ConflictError(f"patient {row.id!r} is discharged")
    message = Message(MANUAL_DEVICE if manual else API_DEVICE, await request.body(), patient=row.id)
    await run_in_threadpool(runtime.visits.note, actor, "enter readings", row.id, always=manual)
    outcome = await (await runtime.intake()).accept([message], runtime.site.now())
    refused = [Refused.model_validate(problem) for problem in outcome.problems.get(0, ())]
    if not outcome.stored:
        response.status_code = 413 if len(message.payload) > MAX_MESSAGE_BYTES else 422
    detail = "; ".join(each.reason for each in refused[:5])
    return Accepted(id=outcome.ids.get(0), stored=bool(outcome.stored), refused=refused, detail=detail)


@router.get("/patients/{patient}/readings", response_model=Listing[Reading])
async def list_readings(
    runtime: TheRuntime,
    row: Annotated[Row[Any], seen("readings")],
    signal: Signal | None = None,
    start: Annotated[When | None, Query(alias="from", description="Included.")] = None,
    end: Annotated[When | None, Query(alias="to", description="Not included.")] = None,
    cursor: Annotated[str | None, Query(pattern=r"^[0-9]{1,13}\.[0-9]{1,7}$")] = None,
    limit: Annotated[int, Query(ge=1, le=MOST_READINGS)] = PAGE_READINGS,
) -> Response:
    """Oldest first, in the units of the `vitals` topic."""
    first = readings.Position(from_datetime(start) if start else EARLIEST)
    if cursor:
        first = readings.Position(*map(int, cursor.split(".")))
    last = from_datetime(end) if end else LATEST + 1

    def read() -> Response:
        site = runtime.site
        with site.database.read() as connection:
            strikes = readings.strikes_of(connection, row.id)
        signals = [signal] if signal else SIGNALS
        rows, then = readings.read_page(site.history, row.id, signals, strikes, first, last, limit)
        items = [
            {"time": iso(time), "value": value, "signal": name, "device": device, "struck": struck}
            for time, value, name, device, struck in rows
        ]
        return encoded({"items": items, "next": then and f"{then.time}.{then.skip}"})

    return await runtime.with_history(read)
