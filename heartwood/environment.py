"""Typed readers for environment variables. A bad value is refused by name, never guessed at."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

SWITCH_WORDS = {
    **dict.fromkeys(["on", "true", "yes", "1"], True),
    **dict.fromkeys(["off", "false", "no", "0"], False),
}
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")

# Every variable that has been read, so that a check can spot a misspelt one.
NAMES: set[str] = set()


def text(name: str, default: str = "") -> str:
    NAMES.add(name)
    return os.environ.get(name, "").strip() or default


def items(name: str) -> list[str]:
    return [item.strip() for item in text(name).split(",") if item.strip()]


def host_patterns(name: str) -> list[str]:
    """Patterns as in Django's ALLOWED_HOSTS. Unset means any host, and `off` none."""
    patterns = [item.lower() for item in items(name)] or ["*"]
    if not all(re.fullmatch(r"\*|[a-z0-9.-]+", pattern) for pattern in patterns):
        raise ImproperlyConfigured(f"{name} must be off, or host names with commas.")
    if (word := ",".join(patterns)) in SWITCH_WORDS:
        return ["*"] if SWITCH_WORDS[word] else []
    return patterns


def folder(name: str, default: Path) -> Path:
    return Path(text(name, str(default))).expanduser().absolute()


def switch(name: str, default: bool) -> bool:
    value = text(name).lower()
    if value and value not in SWITCH_WORDS:
        raise ImproperlyConfigured(f"{name} must be on or off, not {value!r}.")
    return SWITCH_WORDS.get(value, default)


def count(name: str, default: int) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < 1:
        raise ImproperlyConfigured(f"{name} must be a whole number above 0, not {value!r}.")
    return int(value)


def fraction(name: str) -> float | None:
    if not (value := text(name)):
        return None
    try:
        if 0 <= float(value) <= 1:
            return float(value)
    except ValueError:
        pass
    raise ImproperlyConfigured(f"{name} must be a number from 0 to 1, not {value!r}.")


def url(name: str, schemes: tuple[str, ...], default: str = "") -> str:
    if not (value := text(name, default)):
        return ""
    # The messages leave the value out, because a URL may hold a password.
    try:
        parts = urlsplit(value)
        # libpq takes several hosts, with commas. Reading a port checks it.
        hosts = parts.netloc.rpartition("@")[2]
        for host in hosts.split(",") if "postgres" in schemes else [hosts]:
            urlsplit(f"//{host}").port  # noqa: B018
    except ValueError:
        raise ImproperlyConfigured(f"{name} is not a valid URL.") from None
    if parts.scheme not in schemes:
        expected = " or ".join(f"{scheme}://" for scheme in schemes)
        raise ImproperlyConfigured(f"{name} must start with {expected}.")
    return value.rstrip("/")


def is_private_channel(address: str) -> bool:
    parts = urlsplit(address)
    return parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in LOOPBACK_HOSTS)


def oidc_client(prefix: str) -> tuple[str, str, str]:
    """The issuer, the client's ID and its secret: all three, or none."""
    issuer = url(f"{prefix}_ISSUER", ("https", "http"))
    client_id, secret = text(f"{prefix}_CLIENT_ID"), text(f"{prefix}_CLIENT_SECRET")
    for part, value in [("ISSUER", issuer), ("CLIENT_ID", client_id), ("CLIENT_SECRET", secret)]:
        if not value and (issuer or client_id or secret):
            raise ImproperlyConfigured(f"Single sign-on also needs {prefix}_{part}.")
    if issuer and not is_private_channel(issuer):
        raise ImproperlyConfigured(f"{prefix}_ISSUER must start with https://.")
    if "/.well-known/" in issuer:
        raise ImproperlyConfigured(f"{prefix}_ISSUER must end before /.well-known/.")
    return issuer, client_id, secret


def database(name: str, *, sqlite_file: Path, pool_size: int) -> dict[str, Any]:
    value = url(name, ("postgresql", "postgres", "sqlite"))
    config: dict[str, Any] = (
        environ.Env.db_url_config(value) if value else {"NAME": str(sqlite_file)}
    )
    if not value.lower().startswith("postgres"):
        config["ENGINE"] = "heartwood.db.sqlite3"
        config["CONN_MAX_AGE"] = None
        config["OPTIONS"] = {
            "timeout": 20,
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON;"
                # On macOS a plain fsync leaves the data in the drive's cache.
                "PRAGMA fullfsync=ON"
            ),
        }
    else:
        config["ENGINE"] = "heartwood.db.postgresql"
        config["CONN_HEALTH_CHECKS"] = True
        config["OPTIONS"] = {
            # A database that vanishes must not hang a call.
            "connect_timeout": 5,
            "keepalives_idle": 15,
            "tcp_user_timeout": 30_000,
            "prepare_threshold": 1,
            "pool": {"min_size": 1, "max_size": pool_size, "timeout": 5, "reconnect_timeout": 5},
            **config.get("OPTIONS", {}),
        }
        config["OPTIONS"]["prepare_threshold"] = _threshold(
            name, config["OPTIONS"]["prepare_threshold"]
        )
        if "," in config["HOST"]:
            config |= _each_host_with_its_port(value)
    return config


def _threshold(name: str, value: object) -> int | None:
    if not isinstance(value, int) and str(value).lower() != "none":
        raise ImproperlyConfigured(f"In {name}, prepare_threshold must be a number or None.")
    return value if isinstance(value, int) else None


def _each_host_with_its_port(value: str) -> dict[str, Any]:
    """django-environ keeps the brackets of IPv6, and loses track where a port is left out."""
    from psycopg.conninfo import conninfo_to_dict

    parsed = conninfo_to_dict("postgresql://" + urlsplit(value).netloc.rpartition("@")[2])
    return {"HOST": parsed["host"], "PORT": parsed.get("port", "")}


def redis_url(name: str) -> str:
    """Celery would check no certificate unless told to. `ssl_ca_certs` in the query names a CA."""
    value = url(name, ("redis", "rediss"))
    if urlsplit(value).scheme != "rediss":
        return value
    address, _, query = value.partition("?")
    options = {"ssl_cert_reqs": "required"} | dict(parse_qsl(query))
    # Celery also knows these as CERT_NONE and the like, and Redis's own client does not.
    wanted = options["ssl_cert_reqs"] = options["ssl_cert_reqs"].lower().removeprefix("cert_")
    if wanted not in ("required", "optional", "none"):
        raise ImproperlyConfigured(f"In {name}, ssl_cert_reqs must be required or none.")
    options.setdefault("ssl_check_hostname", "false" if wanted == "none" else "true")
    return f"{address}?{urlencode(options)}"
