"""Ready-to-paste set-up for an app, whose own code names the end user of each call."""

import json
import shlex
from string import Template

from memory.authentication import END_USER_HEADER
from memory.console.clients import Setup

PYTHON_EXAMPLE = Template("""\
import json
from urllib.request import Request, urlopen

URL = $url
TOKEN = $token


def call(end_user, tool, **arguments):
    headers = {
        "Authorization": f"Bearer {TOKEN}",
        "$header": end_user,
        "Content-Type": "application/json",
    }
    request = Request(f"{URL}/api/v1/tools/{tool}", json.dumps(arguments).encode(), headers)
    with urlopen(request, timeout=30) as response:
        return json.load(response)


call("customer-1", "remember_about_user", fact="I am on the Pro plan.")

for result in call("customer-1", "recall", query="Which plan am I on?")["results"]:
    print(result["text"])""")


def app_setups(*, url: str, token: str) -> list[Setup]:
    headers = {"Authorization": f"Bearer {token}", END_USER_HEADER: "customer-1"}
    curl = [
        ["curl", f"{url}/api/v1/tools/recall"],
        *(["--header", f"{name}: {value}"] for name, value in headers.items()),
        ["--json", json.dumps({"query": "Which plan am I on?"})],
    ]
    return [
        Setup(
            client="Python",
            steps="This stores a fact for one end user and recalls it over REST. It needs a token "
            "that may write, and no packages.",
            place="example.py",
            code=PYTHON_EXAMPLE.substitute(
                url=json.dumps(url), token=json.dumps(token), header=END_USER_HEADER
            ),
        ),
        Setup(
            client="curl",
            steps="This recalls for one end user.",
            place="Terminal",
            code=" \\\n  ".join(map(shlex.join, curl)),
        ),
        Setup(
            client="MCP",
            steps="Give each end user a connection of their own, over streamable HTTP.",
            place="The connection’s settings",
            code=json.dumps({"url": f"{url}/mcp", "headers": headers}, indent=2),
        ),
    ]
