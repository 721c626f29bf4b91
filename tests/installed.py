"""Uses an installed Heartwood as a new user would: `python -m tests.installed ENVIRONMENT`.

.ci/check-install makes the environment, and runs this.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx2
from playwright.sync_api import sync_playwright

from tests.support.browser import FLAGS, find_chromium
from tests.support.installation import ROOT
from tests.support.processes import Process, eventually, free_port

PACKAGES = ["heartwood", "audit", "judge", "memory", "templates"]


def check_files(environment):
    (installed,) = environment.glob("lib/*/site-packages")
    tracked = subprocess.check_output(["git", "ls-files", *PACKAGES], cwd=ROOT, text=True)
    places = [re.sub("^templates/", "heartwood/templates/", each) for each in tracked.splitlines()]
    missing = [each for each in places if not (installed / each).exists()]
    assert places
    assert not missing, f"The package lacks {missing}"


def check_api(url, token):
    response = httpx2.post(
        f"{url}/api/v1/tools/remember_about_user",
        json={"fact": "I am allergic to peanuts."},
        headers={"Authorization": f"Bearer {token}"},
        timeout=120,
        trust_env=False,
    )
    assert response.raise_for_status().json()["warnings"] == []


def check_mcp(command, variables):
    call = {"name": "recall", "arguments": {"query": "Which foods make me ill?"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    reply = subprocess.check_output([command, "mcp"], input=request, env=variables, text=True)
    assert "allergic to peanuts" in json.loads(reply)["result"]["content"][0]["text"]


def check_oauth(url):
    with httpx2.Client(timeout=120, trust_env=False) as http:
        challenge = http.post(f"{url}/mcp").headers["WWW-Authenticate"]
        resource = http.get(re.search('resource_metadata="(.+?)"', challenge)[1]).json()
        assert resource["resource"] == f"{url}/mcp"
        server = http.get(f"{url}/.well-known/oauth-authorization-server").json()
        client = {"redirect_uris": ["http://127.0.0.1/callback"]}
        assert http.post(server["registration_endpoint"], json=client).status_code == 201


def check_console(url, username, password):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=FLAGS)
        page = browser.new_page(base_url=url)
        page.set_default_timeout(120_000)
        responses = []
        page.on("response", lambda response: responses.append(response))
        page.goto("/console/")
        page.fill("[name=username]", username)
        page.fill("[name=password]", password)
        page.press("[name=password]", "Enter")
        page.wait_for_url(f"{url}/console/")

        links = page.eval_on_selector_all("nav a", "links => links.map(link => link.href)")
        assert links
        for link in links:
            page.goto(link)
            accent = page.evaluate("getComputedStyle(document.body).getPropertyValue('--accent')")
            assert accent, f"{link} is not styled"
        failed = {each.url: each.status for each in responses if each.status >= 400}
        assert not failed, failed


def main(environment, folder):
    check_files(environment)
    command, port = environment / "bin" / "heartwood", free_port()
    url = f"http://127.0.0.1:{port}"
    variables = {
        name: value
        for name, value in os.environ.items()
        if name in ("HOME", "PATH", "XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE")
    } | {"HEARTWOOD_DATA_DIR": str(folder / "data"), "HF_HUB_OFFLINE": "1"}
    server = Process(
        [command, "quickstart", "--port", port], folder / "log", env=variables, cwd=folder
    ).start()
    try:
        eventually(
            lambda: "Ctrl-C" in server.output or server.popen.poll() is not None, timeout=300
        )
        assert server.popen.poll() is None, server.output
        told = dict(re.findall(r"^(Username|Password|Token): +(\S+)", server.output, re.MULTILINE))
        check_api(url, told["Token"])
        check_mcp(command, variables | {"HEARTWOOD_URL": url, "HEARTWOOD_TOKEN": told["Token"]})
        check_oauth(url)
        check_console(url, told["Username"], told["Password"])
        assert "Traceback" not in server.output, server.output
    finally:
        server.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="heartwood-installed-") as temporary:
        main(Path(sys.argv[1]), Path(temporary))
