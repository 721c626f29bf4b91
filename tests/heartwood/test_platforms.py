"""What is said of a system on which Heartwood cannot be installed, or is less safe."""

import platform
import runpy
import sqlite3

import pytest
from django.core import checks
from django.db import connection
from packaging.requirements import Requirement

from tests.support.installation import ROOT

pytestmark = pytest.mark.any_database

DEBIAN = ("Linux", "6.1.0-22.amd64", "x86_64", ("glibc", "2.36"))


@pytest.mark.parametrize(
    ("system", "python", "said"),
    [
        (DEBIAN, "3.14.1", ""),
        (DEBIAN, "3.15.0", "Python 3.11 to 3.14"),
        (DEBIAN, "3.9.2", "Python 3.11 to 3.14"),
        (("Linux", "6.6", "x86_64", ("", "")), "3.12.0", "musl"),
        (("Darwin", "24.1.0", "arm64", ("", "")), "3.14.1", ""),
        (("Darwin", "24.1.0", "x86_64", ("", "")), "3.14.1", "Python 3.11 to 3.13"),
        (("Darwin", "22.6.0", "arm64", ("", "")), "3.13.1", ""),
        (("Darwin", "21.6.0", "arm64", ("", "")), "3.13.1", "macOS 13 or newer"),
    ],
)
def test_an_unsupported_system_gets_a_sentence(monkeypatch, system, python, said):
    names = ("system", "release", "machine", "libc_ver", "python_version")
    for name, value in zip(names, (*system, python), strict=True):
        monkeypatch.setattr(platform, name, lambda value=value: value)

    obstacle = runpy.run_path(str(ROOT / "scripts/check_platform.py"))["obstacle"]()

    assert said in obstacle if said else not obstacle


@pytest.mark.parametrize(
    ("system", "machine", "release", "is_older"),
    [
        ("linux", "x86_64", "6.22.0-generic", False),
        ("darwin", "arm64", "23.0.0", False),
        ("darwin", "arm64", "22.6.0", True),
        ("darwin", "x86_64", "24.1.0", True),
    ],
)
def test_each_system_gets_one_version_of_each_package(system, machine, release, is_older):
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if line[:1].isalpha()]
    facts = {"sys_platform": system, "platform_machine": machine, "platform_release": release}

    chosen = [pin for pin in pins if not pin.marker or pin.marker.evaluate(facts)]

    assert sorted(pin.name for pin in chosen) == sorted({pin.name for pin in pins})
    (runtime,) = (pin for pin in chosen if pin.name == "onnxruntime")
    assert runtime.specifier.contains("1.23.2") is is_older


@pytest.mark.parametrize(
    ("version", "is_named"),
    [
        ((3, 40, 1), True),
        ((3, 44, 6), False),
        ((3, 45, 9), True),
        ((3, 51, 2), True),
        ((3, 53, 0), False),
    ],
)
def test_the_deploy_check_names_a_sqlite_with_the_wal_reset_fault(
    db, monkeypatch, version, is_named
):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", version)

    found = checks.run_checks(tags=["heartwood"], include_deployment_checks=True)

    assert ("heartwood.I012" in {each.id for each in found}) is is_named


def test_sqlite_flushes_the_drives_cache_where_fsync_does_not(db):
    assert connection.cursor().execute("PRAGMA fullfsync").fetchone() == (1,)
