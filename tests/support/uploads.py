"""Uploads files to the console, and answers its preview, as a browser does."""

import io
import zipfile

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from tests.support.forms import OpenForm


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def preview(person, files, **fields):
    uploads = [
        SimpleUploadedFile(name, content if isinstance(content, bytes) else content.encode())
        for name, content in files.items()
    ]
    data = {"uploads": uploads, "space": "personal", **fields}
    return person.console().post(reverse("admin:transfer"), data)


def choices_on(page):
    return OpenForm(page.client, page, reverse("admin:upload", args=[page.context["upload"].id]))


def can_confirm(page):
    return 'name="import"' in page.text


def confirm(page):
    return choices_on(page).send(**{"import": "yes"})


def upload(person, files, **fields):
    """The report, or else the page that offers nothing to import."""
    page = preview(person, files, **fields)
    return confirm(page) if can_confirm(page) else page


def counts(page):
    return {result: count for result, count in page.context["counts"].items() if count}


def notices(page):
    return {notice.where: notice.message for notice, _ in page.context["notices"]}
