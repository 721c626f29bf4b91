"""Clients that call the tools as an agent does: `agent.recall(query="...")`."""

import json
import ssl
from functools import partial

import httpx2
from django.test import Client

# Shared, because a client's first request sets up all of Django's middleware.
_client = Client()
# It trusts nobody. The default loads every trusted certificate, anew for each client.
_no_certificates = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def http_client(url, **options):
    return httpx2.Client(
        base_url=url, timeout=120, trust_env=False, verify=_no_certificates, **options
    )


class Refused(Exception):
    def __init__(self, error, status):
        super().__init__(f"{status}: {error['message']}")
        self.status = status
        self.code = error["code"]
        self.message = error["message"]
        self.fields = error["fields"]


class Agent:
    """Calls the REST API inside the test's process."""

    def __init__(self, secret, token=None):
        self.secret = secret
        self.token = token
        self.headers = {"Authorization": f"Bearer {secret}"}

    def __getattr__(self, tool):
        if tool.startswith("_"):
            raise AttributeError(tool)
        return partial(self.call, tool)

    def post(self, tool, body):
        return _client.post(
            f"/api/v1/tools/{tool}", body, content_type="application/json", headers=self.headers
        )

    def call(self, tool, /, **arguments):
        response = self.post(tool, json.dumps(arguments))
        if response.status_code != 200:
            raise Refused(response.json()["error"], response.status_code)
        return response.json()

    def refused(self, tool, /, **arguments):
        """Make a call that must fail, and return its error."""
        try:
            reply = self.call(tool, **arguments)
        except Refused as error:
            return error
        raise AssertionError(f"{tool} was not refused: {reply}")

    def serving(self, end_user):
        """The same app's token, calling for this end user."""
        served = object.__new__(type(self))
        vars(served).update(vars(self), headers=self.headers | {"Heartwood-End-User": end_user})
        return served

    def through(self, server):
        return HttpAgent(self.secret, server.url, self.token)


class HttpAgent(Agent):
    """Calls the REST API of a real server."""

    def __init__(self, secret, url, token=None):
        super().__init__(secret, token)
        headers = self.headers | {"Content-Type": "application/json"}
        self.http = http_client(url, headers=headers)

    def post(self, tool, body):
        return self.http.post(f"/api/v1/tools/{tool}", content=body, headers=self.headers)
