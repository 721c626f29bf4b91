"""Rules of the design that no import contract can hold."""

import re

import pytest

from heartwood import background
from tests.support.installation import ROOT

pytestmark = pytest.mark.any_database


def found_in_the_source(pattern):
    return {
        (path.relative_to(ROOT).as_posix(), match)
        for app in ("heartwood", "audit", "judge", "memory")
        for path in (ROOT / app).rglob("*.py")
        for match in re.findall(pattern, path.read_text())
    }


def test_only_access_compares_a_classification_with_a_clearance():
    comparison = r"classification__[lg]te?\b|(?:classification|levels) [<>]=? [\w.]*clearance"

    assert {path for path, _ in found_in_the_source(comparison)} == {"memory/access.py"}


def test_whatever_is_woken_is_a_sweep():
    woken = {name for _, name in found_in_the_source(r'\bwake\("(.+?)"\)')}

    assert woken
    assert woken <= {sweep.name for sweep in background.all_sweeps()}
