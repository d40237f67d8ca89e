import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heartward.core.errors import InputError
from heartward_edge.config import StdinSource, load_config
from heartward_edge.template import render_config
from tests.support.gateways import write_config
from tests.support.programs import heartward

LOGIN = 'server = "mqtts://ward.example:8883"\nid = "g1"\npassword = "p"\n'


def load(folder, text):
    (folder / "agent.toml").write_text(text, encoding="utf-8")
    return load_config(folder / "agent.toml")


@given(password=st.text())
def test_a_printed_config_loads_as_it_is(tmp_path_factory, password):
    folder = tmp_path_factory.getbasetemp()
    config = load(folder, render_config("mqtt://10.0.0.2", "d1", password, ca_file="ca.pem"))
    assert (config.password, config.address, config.ca_file) == (password, ("10.0.0.2", 1883), folder / "ca.pem")
    assert config.sources == [StdinSource(device="d1")]


def test_the_printed_examples_load_once_uncommented(tmp_path):
    text = re.sub(r"(?m)^# (?=\[|\w+ = )", "", render_config("mqtts://ward.example", "g1", "p"))
    config = load(tmp_path, text)
    assert len(config.sources) == 5
    assert config.offline.command
    assert config.spool == tmp_path / "agent.spool"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LOGIN + "spool_megabyte = 5", "spool_megabyte"),
        (LOGIN.replace("mqtts", "mqtt"), "unencrypted"),
        (LOGIN.replace("mqtts", "https"), "server"),
        (LOGIN.replace("8883", "99999"), "server"),
        (LOGIN.replace("g1", "a/b"), "id"),
        (LOGIN + '[[sources]]\nkind = "serial"', r"sources\[0\].kind"),
        (LOGIN + '[[sources]]\nkind = "recording"\ndevice = "d"\nfile = 5', r"sources\[0\].file"),
        (LOGIN + '[[sources]]\nkind = "recording"\ndevice = "d"\nfile = "f"\nshift_to_now = true', "needs a speed"),
        (LOGIN + '[[sources]]\nkind = "stdin"\n[[sources]]\nkind = "stdin"', "standard input"),
        (LOGIN + '[[sources]]\nkind = "bluetooth"\ndevice = "a"\naddress = "AA"\n' * 2, "AA"),
        (LOGIN + '[[sources]]\nkind = "folder"\ndevice = "a"\nfolder = "in"\n' * 2, "more than one"),
        (LOGIN + '[[sources]]\nkind = "hl7"\npatients = { "1" = "a" }\ntimezone = "Mars"', "Mars"),
        (LOGIN + '[[sources]]\nkind = "folder"\ndevice = "a"\nfolder = "in"\nunits = { weight = "ton" }', "ton"),
        (LOGIN + "x = " + "[" * 5000, "agent.toml"),
        ("#" * (5 << 20), "too large"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, text)


@given(st.data())
def test_a_damaged_config_loads_or_is_refused(tmp_path_factory, data):
    text = re.sub(r"(?m)^# (?=\[|\w+ = )", "", render_config("mqtts://ward.example", "g1", "p"))
    at = data.draw(st.integers(0, len(text)))
    with suppress(InputError):
        load(tmp_path_factory.getbasetemp(), text[:at] + data.draw(st.text(max_size=4)) + text[at + 1 :])


def test_a_missing_offline_program_is_found_at_the_start_not_in_the_emergency(tmp_path):
    config = write_config(tmp_path, 1, offline={"command": ["no-such-siren"]})
    assert "no-such-siren" in heartward("edge", "run", config, status=2).stderr
