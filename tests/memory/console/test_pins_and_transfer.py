"""Uploads and downloads, through the console's forms."""

import zipfile

import pytest
from django.urls import reverse

from memory.models import Grant, Note
from tests.support.uploads import notices, upload, zipped


def test_an_upload_promises_nothing_to_agents_that_may_not_read_it(owner):
    assert "Agents that may read the new notes" in upload(owner, {"a.md": b"Text"}).text


def test_an_upload_is_embedded_in_the_background(owner, agent, run_background):
    response = upload(owner, {"a.md": b"Retry three times.", "b.csv": b"body\nOne\nTwo"})

    assert response.context["counts"]["created"] == 3
    assert agent.whoami()["pending_embeddings"] == 3
    run_background()
    assert agent.whoami()["pending_embeddings"] == 0


@pytest.mark.any_database
@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: zipped({"a.md": "A", "b.csv": b"\n" * (33 << 20)}), id="bomb"),
        pytest.param(lambda: zipped({f"{n}.png": "" for n in range(10_001)}), id="many files"),
        pytest.param(lambda: zipped({"a.csv": "body\n" + "x\n" * 10_001}), id="many rows"),
    ],
)
def test_an_upload_is_bounded(owner, make):
    response = upload(owner, {"vault.zip": make()})

    assert "Nothing was imported" in response.text
    assert not Note.objects.exists()


@pytest.mark.any_database
def test_bad_archives_and_members_are_reported_by_name(owner):
    whole = zipped({"damaged.md": "AAAA"}, zipfile.ZIP_STORED)
    response = upload(
        owner,
        {
            "cut.zip": whole[:40],
            "damaged.zip": whole.replace(b"AAAA", b"BBBB"),
            "bzip2.zip": zipped({"packed.md": "Text"}, zipfile.ZIP_BZIP2),
            "paths.zip": zipped({"../../up.md": "One", "C:\\dir\\win.md": "Two", "in.zip": whole}),
            "slides.pdf": b"%PDF",
        },
    )

    causes = notices(response)
    assert "not a whole ZIP" in causes["cut.zip"]
    assert "damaged" in causes["damaged.md"]
    assert "unusual method" in causes["packed.md"]
    assert "type is not one that holds notes" in causes["slides.pdf"]
    assert sorted(note.current.title for note in Note.objects.all()) == ["up", "win"]


def test_uploads_and_downloads_keep_to_the_members_rights(owner, outsider, team):
    Grant.objects.filter(space=team, membership=owner.membership).update(can_write=False)
    url = reverse("admin:transfer_download")

    assert "space" in upload(owner, {"a.md": b"Text"}, space="team").context["form"].errors
    assert "encoding" in upload(owner, {"a.md": b"Text"}, encoding="zip").context["form"].errors
    assert not Note.objects.exists()
    assert owner.console().post(url, {"space": "team"})["Content-Type"] == "application/zip"
    assert outsider.console().post(url, {"space": "team"}).status_code == 404
