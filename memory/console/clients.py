"""Ready-to-paste set-up for the programs that agents run in. The docs show the same."""

import json
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from string import Template

from django.conf import settings

from heartwood.management.bridge import is_loopback

PYTHON_EXAMPLE = Template("""\
import json
from urllib.error import HTTPError
from urllib.request import Request, urlopen

URL = $url
TOKEN = $token


def call(tool, **arguments):
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    request = Request(f"{URL}/api/v1/tools/{tool}", json.dumps(arguments).encode(), headers)
    try:
        with urlopen(request, timeout=30) as response:
            return json.load(response)
    except HTTPError as error:
        raise RuntimeError(json.load(error)["error"]["message"]) from None


call("remember_about_user", fact="I like short answers with an example.")

reply = call("recall", query="What kind of answers do I like?")
print(reply["evidence"])
for result in reply["results"]:
    print(result["text"])""")


@dataclass(frozen=True, kw_only=True)
class Setup:
    client: str
    steps: str
    place: str
    code: str


def setups(*, url: str, token: str, bridge: list[str]) -> list[Setup]:
    """`bridge` is the command that starts `heartwood mcp`."""
    endpoint, bearer = f"{url}/mcp", f"Bearer {token}"
    remote = {"url": endpoint, "headers": {"Authorization": bearer}}
    local = {
        "command": bridge[0],
        "args": bridge[1:],
        "env": {"HEARTWOOD_URL": url, "HEARTWOOD_TOKEN": token},
    }
    # Python exits 2 if its script has moved, and that status would block every prompt.
    hook = {
        "type": "command",
        "command": f"{shlex.join([*bridge[:-1], 'hook'])} || true",
        "timeout": 5,
    }
    hooks = {
        "SessionStart": [{"matcher": "startup|clear|compact", "hooks": [hook]}],
        "UserPromptSubmit": [{"hooks": [hook]}],
    }
    add = ["claude", "mcp", "add", "--transport", "http", "--scope", "user", "heartwood", endpoint]
    return [
        Setup(
            client="Claude Code",
            steps="Run this, then start Claude Code. /mcp there shows the connection.",
            place="Terminal",
            code=shlex.join([*add, "--header", f"Authorization: {bearer}"]),
        ),
        Setup(
            client="Hooks",
            steps="With this, Claude Code loads pinned context at the start, and recalls for each "
            "prompt. Your prompts, shortened, then show in your Audit. The command must be the "
            "full path of a Heartwood installed on that computer.",
            place="~/.claude/settings.json",
            code=json.dumps({"env": local["env"], "hooks": hooks}, indent=2),
        ),
        Setup(
            client="Claude Desktop",
            steps="Open Settings, Developer, Edit Config. Add this, and restart the app. "
            "The command must be the full path of a Heartwood installed on that computer.",
            place="claude_desktop_config.json",
            code=json.dumps({"mcpServers": {"heartwood": local}}, indent=2),
        ),
        Setup(
            client="Cursor",
            steps="Add this to the file in your home folder, which keeps the token out of git.",
            place="~/.cursor/mcp.json",
            code=json.dumps({"mcpServers": {"heartwood": remote}}, indent=2),
        ),
        Setup(
            client="VS Code",
            steps="In the command palette, run MCP: Open User Configuration, and add this.",
            place="mcp.json",
            code=json.dumps({"servers": {"heartwood": {"type": "http"} | remote}}, indent=2),
        ),
        Setup(
            client="Codex",
            steps="Add this, then start Codex. /mcp there shows the connection.",
            place="~/.codex/config.toml",
            code=f"[mcp_servers.heartwood]\nurl = {json.dumps(endpoint)}\n"
            f"http_headers = {{ Authorization = {json.dumps(bearer)} }}",
        ),
        Setup(
            client="Python",
            steps="This stores a fact and recalls it over REST. It needs a token that may write "
            "to the personal space, and no packages.",
            place="example.py",
            code=PYTHON_EXAMPLE.substitute(url=json.dumps(url), token=json.dumps(token)),
        ),
    ]


def bridge_command(url: str) -> list[str]:
    """Desktop apps do not get a shell's PATH, so give a full path where one can be known."""
    if not is_loopback(url):
        return ["/path/to/heartwood", "mcp"]
    manage = Path(settings.PACKAGE_DIR).parent / "manage.py"
    return [sys.executable, *([str(manage)] if manage.exists() else ["-m", "heartwood"]), "mcp"]
