"""Fixtures for tests on real servers. Each server starts on first use, and serves the rest of the run."""

import importlib.util

import pytest

from heartward.storage.site import Site
from tests.support.installation import found_with
from tests.support.servers import Servers
from tests.support.servers_process import MissingProgramError

ON_KAFKA = pytest.mark.xdist_group("cluster")
"""Keeps the tests that need Kafka in one pytest process, so that it starts once."""


class SkippingServers(Servers):
    def __getitem__(self, table):
        try:
            return super().__getitem__(table)
        except MissingProgramError as missing:
            pytest.skip(str(missing))


@pytest.fixture(scope="session")
def servers():
    if not importlib.util.find_spec("aiokafka"):
        pytest.skip("the `cluster` extra is not installed")
    with SkippingServers() as running:
        yield running


@pytest.fixture(params=["sqlite", "postgresql"])
def database_settings(request):
    """Runs a test on each database. The value is the tables for heartward.toml."""
    return {} if request.param == "sqlite" else request.getfixturevalue("servers").fresh("database")


@pytest.fixture
def new_site(tmp_path):
    """Founds an installation with the given tables in its heartward.toml, and runs none of its parts."""
    sites = []

    def make(settings, partitions=4, **options):
        home = tmp_path / f"site-{len(sites)}"
        found_with(home, settings, partitions)
        sites.append(Site(home, **options))
        return sites[-1]

    yield make
    for site in sites:
        site.close()
