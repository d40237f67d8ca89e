"""The model service. It is plain ASGI, because a framework's routing would take longer than a prediction."""

import asyncio
import hmac
import io
import re
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import parse_qsl

import msgspec
from starlette.types import ASGIApp, Receive, Scope, Send

from heartward.core.errors import InputError
from heartward.core.inputs import Row
from heartward.core.predictions import MAX_ROWS, Answer, Models, Prediction, Question, TableAnswer
from heartward_models.serving.live import LiveModels
from heartward_models.serving.predictor import Predictor

MAX_BODY_BYTES = 32 << 20
REFRESH_SECONDS = 0.25
DRIFT_SECONDS = 600
_INLINE_ROWS = 128
"""A larger batch is scored on a thread, so that small ones need not wait for it."""
_METHODS = {"": "GET", "/drift": "GET", "/predict": "POST", "/table": "POST"}
"""By what follows a model's name in the path."""
ROUTES = ["GET /healthz", "GET /v1/models", *(f"{verb} /v1/models/{{model}}{end}" for end, verb in _METHODS.items())]
_MODEL_PATH = re.compile(f"/v1/models/([^/]+)({'|'.join(_METHODS)})")
_decode = msgspec.json.Decoder(Question).decode
_encode = msgspec.json.Encoder().encode


class RefusalError(Exception):
    def __init__(self, status: int, detail: str) -> None:
        self.status, self.detail = status, detail


def create_app(models_dir: Path, token: str | None) -> ASGIApp:
    return ModelService(models_dir, token, time.monotonic)


class ModelService:
    def __init__(self, models_dir: Path, token: str | None, seconds: Callable[[], float]) -> None:
        self._models = LiveModels(models_dir)
        self._authorization = None if token is None else f"Bearer {token}".encode()
        self._batches: dict[tuple[Predictor, bool], tuple[list[Row], list[Prediction]]] = {}
        self._seconds = seconds
        self._refreshed = self._drift_logged = seconds()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            while scope["type"] == "lifespan" and (event := (await receive())["type"]):
                await send({"type": f"{event}.complete"})
                if event == "lifespan.shutdown":
                    break
            return
        try:
            status, body = 200, _encode(await self._answer(scope, receive))
        except RefusalError as refusal:
            status, body = refusal.status, _encode({"detail": refusal.detail})
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def _answer(self, scope: Scope, receive: Receive) -> object:
        path = scope["path"]
        if path == "/healthz":
            return {"status": "ok"}
        if self._authorization and not hmac.compare_digest(
            dict(scope["headers"]).get(b"authorization", b""), self._authorization
        ):
            raise RefusalError(401, "send the service's token as Authorization: Bearer TOKEN")
        self._keep_up()
        predictors = self._models.predictors
        if path == "/v1/models":
            return Models([predictor.card for predictor in predictors.values()])
        if not (match := _MODEL_PATH.fullmatch(path)):
            raise RefusalError(404, "no such path: start from /v1/models")
        name, action = match.groups()
        if name not in predictors:
            raise RefusalError(404, f"there is no model {name!r}: use one of {', '.join(predictors)}")
        predictor = predictors[name]
        if scope["method"] != (method := _METHODS[action]):
            raise RefusalError(405, f"use {method}")
        if method == "GET":
            return predictor.recent.drift() if action else predictor.card
        body = await _read_body(receive)
        if action == "/table":
            query = dict(parse_qsl(scope["query_string"].decode("latin-1")))
            return await asyncio.to_thread(self._predict_table, predictor, body, query)
        try:
            question = _decode(body)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise RefusalError(422, f'expected {{"rows": [{{INPUT: VALUE, ...}}, ...]}}: {error}') from error
        predictions = await self._predict(predictor, question)
        return Answer(name, predictor.card.version, predictor.card.outcome, predictions)

    async def _predict(self, predictor: Predictor, question: Question) -> list[Prediction]:
        """Small requests that arrive in the same turn of the loop share one run of the graph."""
        rows, explain, recommender = question.rows, question.explain, self._models.recommender
        if len(rows) > _INLINE_ROWS:
            return await asyncio.to_thread(predictor.predict, rows, recommender, explain=explain)
        asked, answered = batch = self._batches.setdefault((predictor, explain), ([], []))
        first = len(asked)
        asked += rows
        await asyncio.sleep(0)
        if self._batches.get((predictor, explain)) is batch:
            del self._batches[predictor, explain]
            answered += predictor.predict(asked, recommender, explain=explain)
        return [answered[first + at] for at in range(len(rows))]

    def _predict_table(self, predictor: Predictor, body: bytes, query: dict[str, str]) -> TableAnswer:
        # Tables need pandas, which the service does not load until one comes.
        from heartward.formats.files import Upload
        from heartward_models.table_prediction import predict_table

        file = Upload(query.get("name", "table"), io.BytesIO(body))
        try:
            table = predict_table(predictor.bundle, file, self._models.recommender, sheet=query.get("sheet"))
        except InputError as error:
            raise RefusalError(422, str(error)) from error
        if table.length > MAX_ROWS:
            raise RefusalError(422, f"the table has more than {MAX_ROWS:,} rows: use `heartward predict` for it")
        return TableAnswer(table.header, list(table.rows), table.notes, table.mistakes)

    def _keep_up(self) -> None:
        now = self._seconds()
        if now - self._refreshed >= REFRESH_SECONDS:
            self._refreshed = now
            self._models.refresh()
            if now - self._drift_logged >= DRIFT_SECONDS:
                self._drift_logged = now
                self._models.log_drift()


async def _read_body(receive: Receive) -> bytes:
    parts, size, more = [], 0, True
    while more:
        message = await receive()
        parts.append(part := message.get("body", b""))
        if (size := size + len(part)) > MAX_BODY_BYTES:
            raise RefusalError(413, f"the body is larger than {MAX_BODY_BYTES >> 20} MiB: send smaller batches")
        more = message.get("more_body", False)
    return b"".join(parts)
