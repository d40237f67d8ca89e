import csv
import gzip
import io
import unicodedata
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heartward.core.errors import InputError
from heartward.formats.safe_csv import write_csv
from heartward.formats.tables import read_table
from tests.support.files import upload, workbook, zipped

CLEAN = "name,age,platelets,creatinine\nJosé Müller,63,265000,1.9\nAnn Lee,58,1500,0.8\nBo Li,,162000,1.25\n"
RECORDS = [["José Müller", 63, 265000, 1.9], ["Ann Lee", 58, 1500, 0.8], ["Bo Li", None, 162000, 1.25]]
EUROPEAN = (
    "name;age;platelets;creatinine\r\nJosé Müller;63;265.000;1,9\r\nAnn Lee;58;1.500;0,8\r\nBo Li;;162.000;1,25\r\n"
)
SAVED = {
    "clean": CLEAN,
    "semicolons, decimal commas and thousands points": EUROPEAN,
    "Windows-1252": EUROPEAN.encode("cp1252"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "bare carriage returns": CLEAN.replace("\n", "\r"),
    "spaces after separators": CLEAN.replace(",", ", "),
    "thousands commas": CLEAN.replace("265000", '"265,000"').replace("1500", '"1,500"'),
    "thousands spaces": EUROPEAN.replace(".", "\xa0"),
    "separator line": "sep=;\n" + EUROPEAN,
    "title": "Ward 7, March\n\n" + CLEAN,
    "padded title and group names": "Ward 7,,,\n,,,\nWho,Values,,\n" + CLEAN,
    "comments": "# Exported: 2027-01-02, 08:00\n" + CLEAN.replace("Ann", "# checked, twice\nAnn"),
    "units row": CLEAN.replace("creatinine\n", "creatinine\n,years,/µL,mg/dL\n"),
    "units in cells": CLEAN.replace("1.9", "1.9 mg/dL").replace("0.8", "0.8mg/dl"),
    "currency": CLEAN.replace("1.9", "$1.9").replace("0.8", "0.8 $"),
    "a row of other units": CLEAN.replace("creatinine\n", "creatinine\n,annum,count,0/1\n"),
    "blank rows": CLEAN.replace("Ann", "\n  \n,,,\nAnn") + ",,,\n\n",
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "total": CLEAN + "Total,121,428500,3.95\n",
    "remark": CLEAN + "\nExported by the ward system\n",
    "header repeated": CLEAN.replace("Ann", "name,age,platelets,creatinine\nAnn"),
    "missing spelled out": CLEAN.replace(",,", ",n/a,"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip from a Mac": zipped({"x/a.csv": CLEAN, "__MACOSX/x/._a.csv": "\0\5\26\7", "README.txt": "Hello"}),
    "workbook": workbook(
        Notes=[["Read me"]], Data=[[], [None, *CLEAN.split()[0].split(",")[:4]], *([None, *row] for row in RECORDS)]
    ),
}


def rows(table):
    return table.frame.astype(object).where(table.frame.notna(), None).to_numpy().tolist()


@pytest.mark.parametrize("odd", ["male.", "ｍａｌｅ"])
def test_an_odd_spelling_does_not_replace_a_plain_one_that_is_as_common(odd):
    assert rows(read_table(upload(f"sex,age\n{odd},63\nmale,58\n"))) == [["male", 63], ["male", 58]]


@pytest.mark.parametrize("content", ["名前,age\n山田\u3000太郎,63\n".encode("shift_jis"), bytes(range(256)) * 4])
def test_another_encoding_is_refused_and_never_guessed(content, caplog):
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_table(upload(content))
    assert not caplog.records


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_is_the_same_however_it_was_saved(content):
    table = read_table(upload(content))
    assert (list(table.frame), rows(table)) == (["name", "age", "platelets", "creatinine"], RECORDS)


def test_rows_are_numbered_as_in_the_file_and_ids_keep_their_zeros():
    table = read_table(upload("Title\n\nid,age\n007,63\n\n010,58\n"))
    assert table.text["id"].to_dict() == {4: "007", 6: "010"}


def test_a_word_among_numbers_is_reported_and_levels_stay_text():
    table = read_table(upload("age,children\n" + "63,1\n58,2\n60,3+\n" * 4 + "about 70,0\n"))
    assert table.unreadable == {"age": {14: "about 70"}}
    assert "row 14" in table.notes[0]
    assert set(table.frame["children"]) == {"0", "1", "2", "3+"}


def test_one_answer_has_one_spelling_and_none_is_an_answer():
    table = read_table(upload("sex,pain\nMale,None\nMale,Typical\nMALE ,NA\nmale.,None\n"))
    assert rows(table) == [["Male", "None"], ["Male", "Typical"], ["Male", None], ["Male", "None"]]


def test_a_stored_number_is_not_taken_for_thousands_beside_typed_commas():
    table = read_table(
        upload(workbook(Data=[["a", "b", "seen"], [1.234, "36,5", datetime.fromisoformat("2027-01-02T08:00")]]))
    )
    assert rows(table) == [[1.234, 36.5, "2027-01-02T08:00:00"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a;b\n1,500;2\n", r"'1,500' in column 'a' could be 1500 or 1\.5"),
        ("a;b\n1.500;2\n", r"could be 1\.5 or 1500"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "row 3: the row has more cells"),
        ("a,b,c\n1,2,3\n4,5", "row 3: the last row is cut short"),
        ('a,b\n1,"x\n2,y\n', "opened in line 2 is never closed"),
        ("a,weight\n1,80 kg\n2,170 lb\n", "mixes units"),
        ("a,b\n", "no rows"),
        ("", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "not a table|not text"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "holds 2 files"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cut short"),
    ],
)
def test_what_cannot_be_known_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        read_table(upload(content))


@given(
    st.lists(st.tuples(st.text(st.characters(categories=["L"]), min_size=1), st.floats(-1e9, 1e9)), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_what_the_csv_module_writes_reads_back(records, separator, quoting):
    records = [("first", 0.5), *((f"{text}{separator}x", number) for text, number in records)]
    written = io.StringIO()
    csv.writer(written, delimiter=separator, quoting=quoting).writerows([("note", "amount"), *records])
    table = read_table(upload(written.getvalue()))
    assert table.frame["amount"].tolist() == [number for _, number in records]
    assert table.text["note"].tolist() == [unicodedata.normalize("NFC", text) for text, _ in records]


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        ("=1+1", "'=1+1"),
        ("  @SUM(A1)", "'  @SUM(A1)"),
        ("-2+3", "'-2+3"),
        ("a;=1+1", "a;'=1+1"),
        ("a\r+cmd", "a\n'+cmd"),
        ("-2.5", "-2.5"),
        (-2.5, "-2.5"),
        ("Lee-Smith", "Lee-Smith"),
        (float("nan"), ""),
    ],
)
def test_written_text_cannot_be_a_formula(cell, written):
    stream = io.StringIO()
    write_csv(stream, [cell, "b"], [[cell, None]])
    assert list(csv.reader(io.StringIO(stream.getvalue()))) == [[written, "b"], [written, ""]]
