"""Posts one request to Jev: once, within a total deadline, following no redirect.

The vendor's SDK is not used, because it retries, may compress the body, limits only each phase of
a call, and keeps error bodies, which can echo the request, in its exceptions.
"""

import asyncio
import json
import logging
import math
import os
import re
import ssl
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any

import httpx2
from django.conf import settings
from django.utils import timezone

from judge.calls.request import question_names
from judge.values import Reason, Reply

logger = logging.getLogger(__name__)

MAX_REPLY_BYTES = 256 * 1024
MAX_TOKENS = 2**31 - 1
DEFAULT_RETRY_SECONDS = 1.0
LONGEST_RETRY_SECONDS = 3600.0
# What the service says about itself goes into the chain, so it must look like an identifier.
IDENTIFIER = re.compile(r"[\w.:/+=-]{1,128}", re.ASCII)

_loop_lock = threading.Lock()


def has_key() -> bool:
    key: str = settings.TYPESAFE_API_KEY
    return bool(key) and key.isascii() and key.isprintable()


def ask(body: bytes, *, questions: int, seconds: float) -> Future[Reply]:
    """Start a call, which ends within `seconds` whatever the caller does meanwhile."""
    call = _call(body, questions, give_up_at=time.monotonic() + seconds)
    with _loop_lock:
        return asyncio.run_coroutine_threadsafe(call, _loop_of(os.getpid()))


@cache
def _loop_of(process_id: int) -> asyncio.AbstractEventLoop:
    """One thread makes all of a process's calls. It does not survive a fork, hence the ID."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="judge-calls", daemon=True).start()
    return loop


async def _call(body: bytes, questions: int, give_up_at: float) -> Reply:
    reply = Reply()
    started = time.monotonic()
    if started >= give_up_at:
        return Reply(reason=Reason.TIMEOUT)
    try:
        await _exchange(body, questions, give_up_at - started, reply)
    except TimeoutError:
        reply.reason = Reason.TIMEOUT
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError):
        reply.reason = Reason.CONNECTION_FAILED
    except Exception:
        # Such as a proxy setting that makes no sense. The rest of the batch must still be recorded.
        logger.exception("A call to the judge failed.")
        reply.reason = Reason.CONNECTION_FAILED
    reply.milliseconds = round((time.monotonic() - started) * 1000)
    return reply


async def _exchange(body: bytes, questions: int, seconds: float, reply: Reply) -> None:
    """Fills in `reply` as it goes, so that a call that times out still has its request ID."""
    url = f"{settings.TYPESAFE_BASE_URL}/v1/systemone"
    headers = {
        "Authorization": f"Bearer {settings.TYPESAFE_API_KEY}",
        "Content-Type": "application/json",
        "Accept": "application/json",
        "Accept-Encoding": "identity",
    }
    # A kept connection may have gone stale, and there is no second try, so each call has its own.
    # A proxy from the environment is used only under TLS, where it cannot read the request.
    async with (
        asyncio.timeout(seconds),
        httpx2.AsyncClient(verify=_tls(), timeout=None, trust_env=url.startswith("https:")) as http,
        http.stream("POST", url, content=body, headers=headers, follow_redirects=False) as response,
    ):
        reply.status = response.status_code
        reply.request_id = _identifier(response.headers.get("x-typesafe-request-id"))
        if response.status_code != 200:
            _read_refusal(response, reply)
            return
        content = b""
        async for chunk in response.aiter_raw():
            content += chunk
            if len(content) > MAX_REPLY_BYTES:
                reply.reason = Reason.MALFORMED_ANSWER
                return
    _read_answer(content, questions, reply)


@cache
def _tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _read_refusal(response: httpx2.Response, reply: Reply) -> None:
    """The body is left unread, because it may echo the request."""
    reply.retry_after = retry_after(response.headers)
    if response.status_code == 429:
        reply.reason = Reason.RATE_LIMITED
        if reply.retry_after is None:
            reply.retry_after = DEFAULT_RETRY_SECONDS
    else:
        reply.reason = Reason.HTTP_ERROR


def retry_after(headers: httpx2.Headers) -> float | None:
    """The seconds to wait, from `retry-after-ms`, or else `Retry-After` as seconds or a date."""
    readings = []
    with suppress(KeyError, ValueError):
        readings.append(float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        readings.append(float(headers["retry-after"]))
    with suppress(KeyError, ValueError, TypeError, OverflowError):
        moment = parsedate_to_datetime(headers["retry-after"])
        readings.append(max((moment - timezone.now()).total_seconds(), 0))
    usable = (seconds for seconds in readings if math.isfinite(seconds) and seconds >= 0)
    return next((min(seconds, LONGEST_RETRY_SECONDS) for seconds in usable), None)


def _read_answer(content: bytes, questions: int, reply: Reply) -> None:
    try:
        document = json.loads(content)
        reply.model = _identifier(document.get("model"))
        if isinstance(usage := document.get("usage"), dict):
            reply.input_tokens = _count(usage.get("input_tokens"))
            reply.output_tokens = _count(usage.get("output_tokens"))
        reply.probabilities = _probabilities(document["answers"], question_names(questions))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        reply.reason = Reason.MALFORMED_ANSWER


def _probabilities(answers: Any, names: list[str]) -> tuple[float, ...]:
    if answers.keys() != set(names):
        raise ValueError("The answers are not those that were asked for.")
    for answer in answers.values():
        is_number = type(answer["noul"]) in (int, float)
        if answer["type"] != "noul" or not is_number or not 0 <= answer["noul"] <= 1:
            raise ValueError("An answer is not a probability.")
    return tuple(float(answers[name]["noul"]) for name in names)


def _identifier(value: object) -> str | None:
    return value if isinstance(value, str) and IDENTIFIER.fullmatch(value) else None


def _count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value <= MAX_TOKENS else None
