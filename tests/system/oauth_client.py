"""The official Python client, given only a URL: `python oauth_client.py URL`.

It recalls each line of its input. It prints a line of JSON for what it found, and for each address
that it wants opened in a browser. typescript/oauth-client.js does the same.
"""

import asyncio
import json
import sys
from functools import partial

import httpx2
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

http_client = partial(httpx2.AsyncClient, timeout=120, trust_env=False)


async def say(key, value):
    sys.stdout.write(json.dumps({key: value}) + "\n")
    sys.stdout.flush()


async def main(url):
    auth = BrowserAuth("Python", open_url=partial(say, "open"), http_client_factory=http_client)
    async with (
        http_client(auth=auth) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        while query := await asyncio.to_thread(sys.stdin.readline):
            recalled = await client.call_tool("recall", {"query": query.strip()})
            await say("found", recalled.structured_content["results"][0]["text"])


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
