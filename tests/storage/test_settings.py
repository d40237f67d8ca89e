import re

import pytest

from heartward.clinic.founding import found
from heartward.core.errors import InputError
from heartward.storage.settings import FILE_NAME, Settings, load_settings


def test_uncommenting_every_setting_changes_none(tmp_path):
    found(tmp_path, 1)
    text, count = re.subn(r"(?m)^# (?=\w+ = )", "", (tmp_path / FILE_NAME).read_text("utf-8"))
    (tmp_path / FILE_NAME).write_text(text, "utf-8")
    assert count > 30
    assert load_settings(tmp_path).model_dump() == Settings().model_dump()


@pytest.mark.parametrize(
    ("line", "message"),
    [("prot = 80", "web.prot: no such setting"), ('public_url = "ward.example"', "web.public_url: must be an http")],
)
def test_a_wrong_setting_is_named(tmp_path, line, message):
    (tmp_path / FILE_NAME).write_text(f"[web]\n{line}")
    with pytest.raises(InputError, match=message):
        load_settings(tmp_path)
