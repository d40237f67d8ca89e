import json

import pytest
from sqlalchemy import Engine, event

from heartward.clinic import audit, patients
from heartward.clinic.access import OPERATOR, Actor, Role
from heartward.clinic.founding import found
from heartward.clinic.importing import import_patients
from heartward.clinic.plans import plan_versions
from heartward.core.errors import ForbiddenError, InputError
from heartward.storage.site import Site
from tests.support.files import upload
from tests.support.programs import heartward

WARD = (
    "Ward 7;;;\r\n\r\n"
    "MRN;First name;Surname;Date of birth;Gender;Cholesterol (mmol/L);Smoker;At home;Profile;Address\r\n"
    "007;José;Müller;14.03.50;M;5,2;TRUE;yes;COPD;1 High St\r\n"
    "008;Nan;Lee;02.01.1961;female;n/a;;;;\r\n"
).encode("cp1252")


@pytest.fixture
def site(tmp_path):
    found(tmp_path, 1)
    site = Site(tmp_path, now=lambda: 1_798_876_800_000)
    yield site
    site.close()


def stored(site):
    return {row.id: (row.name, row.at_home, row.record) for row in patients.list_patients(site, OPERATOR)}


def test_a_spreadsheet_admits_its_patients_after_a_dry_run_that_does_not(site):
    tried = import_patients(site, OPERATOR, upload(WARD), dry_run=True)
    assert (tried.admitted, tried.notes[-1], stored(site)) == (["007", "008"], "Ignored 'Address'.", {})
    assert import_patients(site, OPERATOR, upload(WARD)) == tried
    assert stored(site) == {
        "007": ("José Müller", True, {"age": 76, "sex": "male", "cholesterol": 201.08, "smoker": "yes"}),
        "008": ("Nan Lee", False, {"age": 66, "sex": "female"}),
    }
    assert plan_versions(site, OPERATOR, "007")[0].text == 'profile = "copd"\n'


def test_one_bad_row_stops_all_and_every_bad_row_is_named(site):
    text = (
        "id,age,cholesterol,team\np1,63,200,\np2,old,200,\np3,50,5.2,\np1,63,200,\n,40,200,\np 6,40,200,\np7,40,200,x\n"
    )
    with pytest.raises(InputError) as refusal:
        import_patients(site, OPERATOR, upload(text))
    causes = ["a number", "another unit", "also in row 2", "id is missing", "must be", "no team"]
    for row, (line, cause) in enumerate(zip(str(refusal.value).splitlines()[1:], causes, strict=True), 3):
        assert line.startswith(f"row {row}: ") and cause in line
    assert stored(site) == {}


def test_known_patients_change_only_when_asked_and_keep_what_is_blank(site):
    import_patients(site, OPERATOR, upload("id,name,age,bmi\np1,Ann,63,25\n"))
    text = "id,name,age,bmi,Frailty\np1,,64,,3\np2,Bo,50,,\n"
    with pytest.raises(InputError, match="--update"):
        import_patients(site, OPERATOR, upload(text))
    imported = import_patients(site, OPERATOR, upload(text), update=True, columns={"Frailty": "frailty"})
    assert (imported.admitted, imported.updated) == (["p2"], ["p1"])
    assert stored(site)["p1"] == ("Ann", False, {"age": 64, "bmi": 25, "frailty": 3})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,age\nAnn,63\n", "--map COLUMN=id"),
        ("id,DOB\np1,01/02/1950\n", "--dayfirst"),
        ("id,DOB\np1,long ago\n", "row 2: the date of birth"),
        ("id,Age (days)\np1,100\n", "must be in years"),
        ("id,sex,gender\np1,f,m\n", "both hold sex"),
        ("id,age\n1.23457E+11,63\n", "row 2"),
    ],
)
def test_what_is_unclear_is_refused(site, text, message):
    with pytest.raises(InputError, match=message):
        import_patients(site, OPERATOR, upload(text))


def test_only_those_who_may_change_a_patient_can_import_over_them(site):
    import_patients(site, OPERATOR, upload("id,age\np1,63\n"))
    with pytest.raises(ForbiddenError):
        import_patients(site, Actor("v", Role.VIEWER, frozenset(["ward"])), upload("id,age\np2,50\n"))
    with pytest.raises(InputError):
        import_patients(site, Actor("c", Role.CLINICIAN, frozenset(["other"])), upload("id,age\np1,50\n"), update=True)
    assert stored(site) == {"p1": ("", False, {"age": 63})}


def test_a_long_file_takes_no_more_statements_than_a_short_one(site):
    """Alarms wait for the import's transaction."""

    def statements(count, age):
        text = "id,age\n" + "".join(f"p{count}-{number},{age}\n" for number in range(count))
        sent = []
        event.listen(Engine, "before_cursor_execute", note := lambda *call: sent.append(call))
        import_patients(site, OPERATOR, upload(text), update=True)
        event.remove(Engine, "before_cursor_execute", note)
        return len(sent)

    assert [statements(300, age) for age in (50, 60)] == [statements(2, age) for age in (50, 60)]
    rows = patients.list_patients(site, OPERATOR)
    assert len({row.revision for row in rows}) == 302 and {row.record["age"] for row in rows} == {60}
    lines = [(line.action, line.detail) for line in audit.trail(site, OPERATOR, patient="p300-7")]
    assert lines == [("change patient", "record"), ("admit", "")]


def test_the_commands_import_and_export(site, tmp_path):
    (tmp_path / "ward.csv").write_bytes(WARD)
    done = heartward("patients", "import", tmp_path / "ward.csv", "--home", site.home, "--json")
    assert json.loads(done.stdout)["admitted"] == ["007", "008"]
    heartward("patients", "export", "007", "--home", site.home, "--out", out := tmp_path / "007.json")
    assert json.loads(out.read_bytes())["entry"][0]["resource"]["name"] == [{"text": "José Müller"}]
    assert out.stat().st_mode & 0o077 == 0
