"""Finds the requests that a page offers, and makes them without keeping their effects."""

import io
import json
import tarfile
import zipfile
from copy import deepcopy
from dataclasses import dataclass
from html.parser import HTMLParser
from urllib.parse import urlencode, urljoin, urlsplit

from django.db import transaction
from django.urls import resolve


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    fields: tuple[tuple[str, str], ...] = ()
    htmx: bool = False

    @property
    def route(self):
        return resolve(urlsplit(self.url).path).url_name

    def __str__(self):
        return f"{self.method} {self.url} {urlencode(self.fields)}"


@dataclass(frozen=True)
class Reply:
    path: str
    status: int
    is_html: bool
    text: str


class Visitor:
    def __init__(self, name, client):
        self.name = name
        self.client = client
        self.client.defaults["HTTP_REFERER"] = "http://testserver/console/"
        self.cookies = client.cookies

    def send(self, request, observe=lambda: None):
        """Follow redirects, call `observe`, then undo whatever the request changed."""
        client = self.client
        client.cookies = deepcopy(self.cookies)
        options = {"headers": {"HX-Request": "true"} if request.htmx else {}, "follow": True}
        before = transaction.savepoint()
        if request.method == "POST":
            form = "application/x-www-form-urlencoded"
            response = client.post(request.url, urlencode(request.fields), form, **options)
        else:
            response = client.get(request.url, list(request.fields), **options)
        text = _unpack(response.getvalue())
        observe()
        transaction.savepoint_rollback(before)
        is_html = response.get("Content-Type", "").startswith("text/html")
        text = text if is_html else f"{response.headers}{text}"
        return Reply(response.request["PATH_INFO"], response.status_code, is_html, text)


def _unpack(content):
    file = io.BytesIO(content)
    if zipfile.is_zipfile(file):
        archive = zipfile.ZipFile(file)
        return "".join(name + _unpack(archive.read(name)) for name in archive.namelist())
    assert not (content and tarfile.is_tarfile(io.BytesIO(content))), "Teach this to read tar."
    return content.decode(errors="replace")


class _Offers(HTMLParser):
    def __init__(self, url):
        super().__init__()
        self.url = url
        self.requests = []
        self._fields, self._submits, self._select = None, [], None

    def handle_starttag(self, tag, attributes):
        attributes = {name: value or "" for name, value in attributes}
        if tag == "form":
            self._form = self._target(attributes) or (
                attributes.get("method", "get").upper(),
                attributes.get("action", ""),
                False,
            )
            self._fields, self._submits = [], [(self._form, [])]
        elif tag == "a" and "href" in attributes:
            self._offer(("GET", attributes["href"], False), [])
        if self._fields is not None:
            self._note_control(tag, attributes)
        elif target := self._target(attributes):
            self._offer(target, json.loads(attributes.get("hx-vals", "{}")).items())

    def handle_endtag(self, tag):
        if tag == "form":
            for target, extra in self._submits:
                self._offer(target, self._fields + extra)
            self._fields = None

    def _note_control(self, tag, attributes):
        named = [(attributes["name"], attributes.get("value", ""))] if "name" in attributes else []
        target = self._target(attributes)
        if tag == "button" or (target and tag != "form"):
            extra = [*named, *json.loads(attributes.get("hx-vals", "{}")).items()]
            self._submits.append((target or self._form, extra))
        elif tag == "select":
            self._select = attributes.get("name")
        elif tag == "option" and self._select and "selected" in attributes:
            self._fields.append((self._select, attributes.get("value", "")))
        elif tag == "input" and (attributes.get("type") != "radio" or "checked" in attributes):
            self._fields += named

    def _target(self, attributes):
        for method in ("get", "post"):
            if f"hx-{method}" in attributes:
                return method.upper(), attributes[f"hx-{method}"], True
        if "formaction" in attributes:
            return "POST", attributes["formaction"], False
        return None

    def _offer(self, target, fields):
        method, url, htmx = target
        url = urljoin(self.url, url).partition("#")[0]
        fields = tuple((name, str(value)) for name, value in fields if "csrf" not in name)
        if url.startswith("/console/") and method != "DIALOG":
            self.requests.append(Request(method, url, fields, htmx))


def offered_by(url, html):
    """Every link, form and htmx request in a page."""
    parser = _Offers(url)
    parser.feed(html)
    return parser.requests
