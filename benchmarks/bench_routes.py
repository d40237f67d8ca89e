"""Every HTTP route of a running installation, at the usual size → at ten times that. The usual clinic has 500 patients,
40 nurses, and a month behind it: 30,000 alarms with their pages, 100,000 lines of audit trail and 10,000 rejects. The
charted patient has a month of five signals, read every 10 s. Sizes in a row's name are the usual ones. Each figure is
the median of three requests, until the last byte, or the first event of a stream. Whatever a nurse may fetch is also
fetched by one, and the slower counts.
"""

import string
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx
from fastapi.routing import iter_route_contexts

from benchmarks import Row
from benchmarks.growth import SCALES, Cost, require_all, table
from benchmarks.growth.clinic import Clinic
from benchmarks.growth.requests import API, MODEL_SERVICE, PAGES
from benchmarks.growth.things import Things
from heartward.storage.health import model_service
from heartward_dashboard.api import PREFIX
from heartward_dashboard.app import create_app
from heartward_models.service import ROUTES
from tests.support.gateways import peak_memory
from tests.support.receivers import Receiver

REPEATS = 3


def check_routes(site):
    def timed(requests, prefix=""):
        return [name.partition(",")[0].replace(" ", f" {prefix}") for name in requests]

    served = ["GET /static/{file}"]
    for route in iter_route_contexts(create_app(site).routes):
        if route.path != "/static":
            served += [f"{method} {route.path}" for method in route.methods - {"HEAD"}]
    require_all(served, timed(API, PREFIX) + timed(PAGES))
    require_all(ROUTES, timed(MODEL_SERVICE))


def send(client, clinic, name, make, **options):
    """The answer, and the seconds that it took."""
    method, route = name.partition(",")[0].split()
    things = Things(clinic, changing=method != "GET")
    options |= make(things)
    given = options.pop("at", {})
    wanted = [part for _, part, _, _ in string.Formatter().parse(route) if part and part not in given]
    path = route.format(**given, **{part: things[part] for part in wanted})
    client.cookies.clear()
    request = client.build_request(method, path, **options)
    started = time.perf_counter()
    answer = client.send(request, stream=True)
    for chunk in answer.iter_raw():
        if route.endswith("/stream") and chunk.endswith(b"\n\n"):
            break
    seconds = time.perf_counter() - started
    answer.close()
    return answer, seconds


def cost(client, clinic, name, make):
    medians = []
    for options in ({}, {"headers": clinic.nurse}) if name.startswith("GET") else ({},):
        answers, seconds = zip(*(send(client, clinic, name, make, **options) for _ in range(REPEATS)), strict=True)
        if options and answers[0].status_code in (401, 403):
            continue
        redirected = 303 if name == "POST /login" else None
        assert all(answer.is_success or answer.status_code == redirected for answer in answers), (name, answers)
        # Screens share sparklines, so only the first to ask waits for them.
        medians.append(seconds[0] if "sparklines" in name else median(seconds))
    return Cost(max(medians))


def costs(clinic):
    found, token = {}, clinic.admin.token
    for where, url, secret, requests in (
        ("Web", clinic.url, token, PAGES),
        ("Model service", *model_service(clinic.site), MODEL_SERVICE),
        ("API", clinic.url + PREFIX, token, API),
    ):
        headers = {"Authorization": f"Bearer {secret}"}
        with httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False) as client:
            for name, make in requests.items():
                route, comma, how = name.partition(",")
                found[f"{where}: `{route}`{comma}{how}"] = cost(client, clinic, name, make)
    return found


def measure():
    found, peaks = [], []
    for scale in SCALES:
        with tempfile.TemporaryDirectory() as home, Receiver() as pager, Clinic(Path(home), scale, pager) as clinic:
            check_routes(clinic.site)
            found.append(costs(clinic))
            peaks.append(peak_memory(clinic.server.parts()["web"]) / 1e6)
    return [*table(*found), Row("The web part's peak memory", "{:,.0f} → {:,.0f} MB".format(*peaks))]
