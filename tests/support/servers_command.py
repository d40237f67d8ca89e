"""`make cluster`: the five servers, heartward with two engine workers, and a simulated ward. Ctrl-C removes it all."""

import signal
import subprocess
import sys
from contextlib import suppress

from heartward.clinic.users import login_link
from tests.support.installation import Installation
from tests.support.programs import HEARTWARD
from tests.support.servers import Servers
from tests.support.servers_process import MissingProgramError


def main():
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print("Starting Mosquitto, Kafka, PostgreSQL, InfluxDB and Redis", file=sys.stderr)
    with Servers(durable=True) as servers, Installation(servers.folder / "home", servers.fresh()) as ward:
        ward.start(["engine"])
        print(f"Log in:   {login_link(ward.site, ward.admin.user)}")
        print(f"Settings: {ward.home / 'heartward.toml'}", flush=True)
        with subprocess.Popen([*HEARTWARD, "simulate", "--home", ward.home]) as simulator:
            try:
                simulator.wait()
            finally:
                simulator.terminate()


if __name__ == "__main__":
    try:
        with suppress(KeyboardInterrupt):
            main()
    except MissingProgramError as missing:
        sys.exit(str(missing))
