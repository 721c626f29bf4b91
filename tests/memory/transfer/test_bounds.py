"""A small upload cannot unpack into a great deal of memory or work."""

import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from memory.models import Note
from tests.support.uploads import can_confirm, confirm
from tests.support.work import peak_bytes

pytestmark = pytest.mark.any_database

MIB = 2**20
NESTED = '{"body": "x", "extra": [' + "[]," * 3000 + "[]]}\n"


def upload(console, name, text):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, text)
    file = SimpleUploadedFile("notes.zip", packed.getvalue())
    page = console.post("/console/import-export/", {"space": "personal", "uploads": file})
    return (confirm(page) if can_confirm(page) else page).text


@pytest.mark.parametrize(
    ("name", "start", "unit", "cause"),
    [
        ("a.csv", "title,body\n", ",", "too long to be a note"),
        ("a.csv", "title,body\n", '"\n"' + "," * 100_000, "too long to be a note"),
        ("a.csv", "body;tags\nx;", "ab,", "tags"),
        ("a.csv", "title,body\nx,", "a ", "at most 1 MiB"),
        ("a.jsonl", '{"body": "x", "tags": [', "[],", "too large to be a note"),
    ],
    ids=["commas", "commas on many lines", "tags", "words", "lists"],
)
def test_one_huge_row_is_refused_for_about_its_size(owner, name, start, unit, cause):
    console, text, pages = owner.console(), start + unit * (12 * MIB // len(unit)), []
    upload(console, "warm.csv", "nothing")

    peak = peak_bytes(lambda: pages.append(upload(console, name, text)))

    assert cause in pages[0]
    assert peak < 12 * len(text)
    assert not Note.objects.exists()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        pytest.param("a.jsonl", NESTED * 400, "at most 1,000,000 values", id="values"),
        pytest.param("a.csv", "title,body\n" + "\n" * 2 * MIB + "x,y", "empty rows", id="rows"),
    ],
)
def test_many_cheap_rows_are_refused_too(owner, name, text, cause):
    assert cause in upload(owner.console(), name, text)
    assert not Note.objects.exists()


def test_a_note_full_of_commas_is_still_a_note(owner):
    upload(owner.console(), "a.csv", 'title,body\nx,"' + "1," * 500_000 + '"\ny,z\n')

    assert Note.objects.count() == 2
