"""Turns errors into a status and one sentence."""

from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException

from heartward.clinic.sessions import ThrottledError, WrongLoginError
from heartward.core.errors import (
    ConflictError,
    ForbiddenError,
    HeartwardError,
    InputError,
    NotFoundError,
    UnavailableError,
)
from heartward_dashboard.rendering import render

_STATUS: dict[type, int] = {
    WrongLoginError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    InputError: 422,
    ThrottledError: 429,
    UnavailableError: 503,
}
FAULTS_NAMED = 5
_FOR_PROGRAMS = ("/api/", "/readyz", "/healthz", "/metrics")


def status_of(error: Exception) -> int:
    return next((_STATUS[kind] for kind in type(error).__mro__ if kind in _STATUS), 500)


def _describe(error: Exception) -> tuple[int, str, dict[str, str]]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail, dict(error.headers or {})
    if isinstance(error, RequestValidationError):
        faults = error.errors()[:FAULTS_NAMED]
        if faults[0]["type"] == "json_invalid":
            return 422, f"malformed JSON: {faults[0]['ctx']['error']}", {}
        named = (f"{'.'.join(map(str, fault['loc'][1:])) or 'body'}: {fault['msg']}" for fault in faults)
        return 422, "; ".join(named), {}
    return status_of(error), str(error), {"Retry-After": "2"} if isinstance(error, UnavailableError) else {}


async def _answer(request: Request, error: Exception) -> Response:
    status, sentence, headers = _describe(error)
    sentence = sentence.encode(errors="replace").decode()
    if request.url.path.startswith(_FOR_PROGRAMS):
        return JSONResponse({"detail": sentence}, status, headers)
    if status == 401:
        here = request.url.path + (f"?{request.url.query}" if request.url.query else "")
        return RedirectResponse("/login" if here == "/" else f"/login?{urlencode({'then': here})}", 303)
    return render(request, "failure", status, sentence=sentence, code=status)


def explain_failures(app: FastAPI) -> None:
    for kind in (HeartwardError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _answer)
