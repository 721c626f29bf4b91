"""A client of the management API: `manager.post("spaces", slug="ops")`."""

import json
from functools import partialmethod

from django.test import Client

from tests.support.agents import Refused

BASE = "/api/v1/admin/"

_client = Client()


class Manager:
    def __init__(self, secret, key=None):
        self.secret = secret
        self.key = key
        self.headers = {"Authorization": f"Bearer {secret}"}

    def send(self, method, path, body=""):
        url = path if path.startswith("http") else BASE + path
        return _client.generic(method, url, body, "application/json", headers=self.headers)

    def call(self, method, path, /, **body):
        response = self.send(method, path, json.dumps(body) if body else "")
        if response.status_code >= 400:
            raise Refused(response.json()["error"], response.status_code)
        return response.json() if response.content else None

    get = partialmethod(call, "GET")
    post = partialmethod(call, "POST")
    put = partialmethod(call, "PUT")
    patch = partialmethod(call, "PATCH")
    delete = partialmethod(call, "DELETE")

    def refused(self, method, path, /, **body):
        """Make a call that must fail, and return its error."""
        try:
            reply = self.call(method, path, **body)
        except Refused as error:
            return error
        raise AssertionError(f"{method} {path} was not refused: {reply}")

    def each(self, path):
        """Every result of a list, fetching a page only when it is needed."""
        while path:
            page = self.get(path)
            yield from page["results"]
            path = page["next"]
