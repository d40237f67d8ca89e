"""A request for every route. A line is a method, a route, and what is sent if anything must be."""

from benchmarks.growth import files
from benchmarks.growth.past import MONTH, WITH_SPARKLINES
from heartward.clinic.access import OPERATOR
from heartward.clinic.tokens import TokenKind
from heartward.clinic.users import reset_password
from heartward.core.clock import DAY, HOUR, MINUTE
from tests.support.staff import bearer


def _query(**parameters):
    return lambda t: {"params": {name: str(value).format_map(t) for name, value in parameters.items()}}


def _body(**fields):
    return lambda t: {
        "json": {name: value.format_map(t) if isinstance(value, str) else value for name, value in fields.items()}
    }


def _file(content, **fields):
    return {"files": {"file": ("table.csv", content)}, "data": fields}


def _span(length, **more):
    return lambda t: {"params": {"from": t.ago(length), "to": t.ago(0), **more}}


def _own_session(t):
    return {"headers": bearer(t.site, t.user, TokenKind.SESSION)}


def _password(t):
    return reset_password(t.site, OPERATOR, t.user)


def _rows(t):
    table = files.records(1000 * t.scale).rename(columns={"cholesterol": "chol", "chest_pain_type": "cp"})
    return {"json": {"rows": table.to_dict("records")}}


def _frame(t):
    seconds = [t.now // 1000 - ago for ago in range(360 * t.scale, 0, -1)]
    return {"json": {"time": seconds, **{signal: [level] * len(seconds) for signal, level in files.LEVELS.items()}}}


def _nothing(t):
    return {}


def _plain(method, routes):
    return {f"{method} {route}": _nothing for route in routes.split()}


# After a comma comes what sets a request apart from others to its route. `at` fills in the route's parameters.
API = {
    **_plain(
        "GET",
        """/alarms /alarms/{alarm} /alarms/{alarm}/pages /audit /devices /devices/{device} /erasures /held /models
        /oncall/channels /oncall/pages /oncall/policies /oncall/rotas /oncall/status /oncall/who /patients
        /patients/{patient} /patients/{patient}/contacts /patients/{patient}/moves /patients/{patient}/plan
        /patients/{patient}/plan/versions /patients/{patient}/readings /patients/{patient}/risk
        /patients/{patient}/strikes /rejects /review /session /teams /tokens /users /ward /ward/alarms /ward/outcomes
        /ward/stream /worklist""",
    ),
    "GET /alarms, open": _query(open=True),
    "GET /alarms, queued": _query(queued=True),
    "GET /alarms, a patient's": _query(patient="{patient}"),
    "GET /alarms, a team's": _query(team="{team}"),
    "GET /alarms, of a rare kind": _query(kind="technical"),
    "GET /alarms, of the last hour": _span(HOUR),
    "GET /alarms, of an hour last week": lambda t: {"params": {"from": t.ago(7 * DAY + HOUR), "to": t.ago(7 * DAY)}},
    "GET /alarms, far down the list": lambda t: {"params": {"cursor": f"{t.now - 25 * DAY}:0"}},
    "GET /audit, a patient's": _query(patient="{patient}"),
    "GET /audit, a rare user's": _query(user="nobody"),
    "GET /devices, a patient's": _query(patient="{patient}"),
    "GET /oncall/pages, by key": _query(key="msg_0000000000000000"),
    "GET /rejects, a device's": _query(device="{device}"),
    "GET /review, of a month": _span(MONTH),
    "GET /patients/{patient}/chart, of an hour": _span(HOUR),
    "GET /patients/{patient}/chart, of three days": _span(3 * DAY),
    "GET /patients/{patient}/chart, of a month": _span(MONTH),
    "GET /patients/{patient}/export, a week as CSV": _span(7 * DAY),
    "GET /patients/{patient}/export, a day as FHIR": _span(DAY, format="fhir"),
    "GET /ward/sparklines, for 50 patients": lambda t: {"params": {"patient": t.clinic.patients[:WITH_SPARKLINES]}},
    **_plain(
        "POST",
        """/alarms/{alarm}/acknowledge /devices/{device}/password /devices/{device}/revoke
        /patients/{patient}/discharge /patients/{patient}/resume /users/{user}/password /users/{user}/revoke""",
    ),
    **_plain(
        "DELETE",
        """/oncall/channels/{channel} /oncall/rotas/{rota} /oncall/rotas/{rota}/overrides/{override} /tokens/{token}
        /patients/{patient}""",
    ),
    "POST /alarms/{alarm}/close": _body(real=True, acted=False),
    "POST /alarms/{alarm}/notes": _body(note="Seen."),
    "POST /alarms/{alarm}/shelve": _body(reason="Known", minutes=30),
    "POST /alarms/{alarm}/unshelve": lambda t: {"at": {"alarm": t.shelved}},
    "POST /devices": _body(id="{new}", patient="{patient}"),
    "POST /devices/{device}/assign": _body(patient=None),
    "POST /devices/{device}/held": lambda t: {
        "at": {"device": t.holding},
        "json": {"dated_to": t.patient, "owner": t.patient},
    },
    "PATCH /devices/{device}/moves/{move}": lambda t: {"json": {"time": t.ago(HOUR)}},
    "POST /models/{model}/predict, 1,000 rows": _rows,
    "POST /models/{model}/table, 1,000 rows": lambda t: _file(files.newcomers(1000 * t.scale)),
    "POST /oncall/channels": lambda t: _body(id=t.new, kind="webhook", url=t.clinic.receiver.url, everything=False)(t),
    "POST /oncall/rotas/{rota}/overrides": lambda t: {"json": {"user": t.nurse, "end": t.ago(-HOUR)}},
    "POST /oncall/test": lambda t: {"json": {"channels": [t.channel]}},
    "PUT /oncall/policies/{team}": lambda t: {"json": t.clinic.policy(t.team).model_dump(mode="json")},
    "PUT /oncall/rotas/{rota}": lambda t: {"json": t.clinic.rota(t.team).model_dump(mode="json")},
    "POST /patients": _body(id="{new}", record={"age": 63}),
    "PATCH /patients/{patient}": _body(bed="4a"),
    "POST /patients/{patient}/baseline-resets": _body(signal="heart_rate"),
    "POST /patients/{patient}/contacts": _body(reached=True),
    "POST /patients/{patient}/pause": _body(minutes=30),
    "PUT /patients/{patient}/plan": _body(text="heart_rate.high.limit = 140"),
    "POST /patients/{patient}/plan/preview": lambda t: {
        "at": {"patient": t.clinic.charted},
        "json": {"text": "", "changes": {"heart_rate.high.limit": 140}},
    },
    "POST /patients/{patient}/readings": _frame,
    "POST /patients/{patient}/readmit": lambda t: {"at": {"patient": t.discharged}},
    "POST /patients/{patient}/strikes": lambda t: {
        "at": {"patient": t.clinic.charted},
        "json": {"signal": "spo2", "first": t.ago(DAY), "last": t.ago(10 * MINUTE), "reason": "A loose probe"},
    },
    "DELETE /session": _own_session,
    "POST /session/password": lambda t: {"json": {"current": _password(t), "new": t.new}, **_own_session(t)},
    "POST /session/wall": _own_session,
    "POST /teams": _body(id="{new}"),
    "POST /tokens": _body(),
    "POST /users": _body(id="{new}", role="viewer"),
    "PATCH /users/{user}": _body(role="viewer"),
    # Last, since they leave work for the other parts.
    "POST /patients/{patient}/upload, a day of readings": lambda t: _file(files.recording(86_400 * t.scale)),
    "POST /imports, an update of 400": lambda t: _file(files.spreadsheet(t.clinic.patients[: 400 * t.scale]), update=1),
    "POST /imports, 500 patients": lambda t: _file(files.newcomers(500 * t.scale)),
}

PAGES = {
    **_plain(
        "GET",
        """/ /account /admin /admin/audit /admin/users /alarms /alarms/history /alarms/review /alarms/worklist
        /alarms/{alarm} /assess /assess/{model} /devices /devices/rejects /healthz /login /metrics /oncall /openapi.json
        /patients /patients/{patient} /patients/{patient}/devices /patients/{patient}/handover /patients/{patient}/plan
        /patients/{patient}/readings /patients/{patient}/record /readyz""",
    ),
    "GET /static/{file}": lambda t: {"at": {"file": "js/ward.js"}},
    "GET /devices, a search": _query(search="number49"),
    "GET /patients, a search": _query(search="number49"),
    "GET /a/{token}": lambda t: {"at": {"token": t.link}},
    "POST /a/{token}": lambda t: {"at": {"token": t.link}, "data": {"seen": 1}},
    "POST /assess/{model}": lambda t: {"data": {"age": 63, "sex": "male", "chol": 233}},
    "POST /login": lambda t: {"data": {"user": t.user, "password": _password(t)}},
}

MODEL_SERVICE = {
    **_plain("GET", "/healthz /v1/models /v1/models/{model} /v1/models/{model}/drift"),
    "POST /v1/models/{model}/predict, 1,000 rows": _rows,
    "POST /v1/models/{model}/table, 1,000 rows": lambda t: {
        "params": {"name": "table.csv"},
        "content": files.newcomers(1000 * t.scale),
    },
}
