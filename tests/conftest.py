import gc
import json
import os
import uuid
from functools import lru_cache

import pytest
from django.conf import settings as django_settings
from django.contrib.contenttypes.management import create_contenttypes
from django.db import connection
from django.db.models.signals import post_migrate
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from audit.models import Entry
from heartwood import background
from heartwood.actor import Actor
from memory.accounts.organizations import create_organization
from memory.accounts.spaces import create_space
from memory.index.embedder import OnnxEmbedder
from memory.index.reader import OnnxReader
from memory.retrieval_audit import reviews, spot_checks
from memory.retrieval_audit.allowance import Allowance
from tests.settings import ON_POSTGRESQL
from tests.support.agents import Agent
from tests.support.browser import browse  # noqa: F401
from tests.support.forking import GC_THRESHOLD
from tests.support.identity_provider import identity_provider, provider  # noqa: F401
from tests.support.installation import Installation
from tests.support.people import Person
from tests.support.services import NotInstalled, Postgres, Redis, running

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

gc.set_threshold(GC_THRESHOLD)


def pytest_collection_finish():
    """What is loaded by now never goes away, so the collector need not walk it."""
    gc.freeze()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.path.parent.name == "system":
            item.add_marker("slow")
    if ON_POSTGRESQL:
        left_out = [item for item in items if item.get_closest_marker("any_database")]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if not item.get_closest_marker("any_database")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """A missing program skips a test on a user's machine. In CI, any skip is a failure."""
    if call.excinfo and call.excinfo.errisinstance(NotInstalled):
        reason = str(call.excinfo.value)
        call.excinfo = pytest.CallInfo.from_call(lambda: pytest.skip(reason), call.when).excinfo
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skips: {call.excinfo.value}"
    return report


# Servers


@pytest.fixture(scope="session")
def postgres():
    with running(Postgres, durable=False) as server:
        yield server


@pytest.fixture
def redis():
    with running(Redis) as server:
        yield server


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if ON_POSTGRESQL:
        django_settings.DATABASES["default"]["PORT"] = request.getfixturevalue("postgres").port


@pytest.fixture(scope="session")
def django_db_keepdb():
    """The database is in a temporary folder, and is removed with it."""
    return True


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup):
    """Heartwood reads no permission or content type, so a flush need not make them again."""
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(create_contenttypes)


@pytest.fixture(autouse=True)
def _own_checkpoints(settings, tmp_path):
    settings.CHECKPOINT_DIR = tmp_path / "checkpoints"


@pytest.fixture
def live(transactional_db, request, settings, tmp_path):
    """Starts real servers, workers and commands on the test's own database."""
    name = connection.settings_dict["NAME"]
    url = request.getfixturevalue("postgres").url(name) if ON_POSTGRESQL else f"sqlite:///{name}"
    installation = Installation(
        tmp_path,
        DATABASE_URL=url,
        HEARTWOOD_DATA_DIR=settings.DATA_DIR,
        HEARTWOOD_CHECKPOINT_DIR=settings.CHECKPOINT_DIR,
    )
    yield installation
    installation.close()


@pytest.fixture
def fresh(request, tmp_path):
    """An installation with nothing in it yet, not even tables."""
    installation = Installation(tmp_path, HEARTWOOD_DATA_DIR=tmp_path / "data", DATABASE_URL="")
    if ON_POSTGRESQL:
        url = request.getfixturevalue("postgres").create_database(uuid.uuid4().hex)
        installation.environment["DATABASE_URL"] = url
    yield installation
    installation.close()


@pytest.fixture
def run_background(db, monkeypatch):
    """Does now what the background threads or workers would do soon."""
    for module in (reviews, spot_checks):
        monkeypatch.setattr(module, "ALLOWANCE", Allowance(share=1, saved_seconds=1e6))

    def run():
        for sweep in background.all_sweeps():
            while sweep.drain() is background.MORE:
                pass

    return run


# People: an owner, a teammate and an admin in one organization, and an outsider in another.


@pytest.fixture
def agent_class():
    return Agent


@pytest.fixture
def acme(db):
    return create_organization(slug="acme")


@pytest.fixture
def owner(acme, agent_class):
    return Person(acme, "owner", agent_class=agent_class)


@pytest.fixture
def teammate(acme, agent_class):
    return Person(acme, "teammate", agent_class=agent_class)


@pytest.fixture
def org_admin(acme, agent_class):
    return Person(acme, "org-admin", agent_class=agent_class, is_admin=True)


@pytest.fixture
def outsider(db, agent_class):
    globex = create_organization(slug="globex")
    return Person(globex, "outsider", agent_class=agent_class, is_admin=True)


@pytest.fixture
def team(acme, owner, teammate, org_admin):
    """The project space `team`, which everyone in the organization may write to."""
    writers = [person.membership for person in (owner, teammate, org_admin)]
    return create_space(
        actor=Actor.operator(acme.id), organization=acme, slug="team", writers=writers
    )


@pytest.fixture
def agent(owner):
    return owner.agent("assistant")


@pytest.fixture
def shop(owner):
    """A token of the owner's app `shop`. It calls for an end user as `shop.serving("ada")`."""
    return owner.agent("shop-bot", app_name="shop")


@pytest.fixture(autouse=True)
def _quick_hashing(monkeypatch):
    monkeypatch.setattr("django.contrib.auth.hashers.PBKDF2PasswordHasher.iterations", 1)


@pytest.fixture(scope="session", autouse=True)
def _models_read_each_text_once():
    """The real models answer, and many tests give them the same texts."""
    remembered = lru_cache(maxsize=20_000)
    pooled = remembered(OnnxEmbedder._pooled)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(OnnxEmbedder, "_pooled", lambda model, text: pooled(model, text).copy())
        patch.setattr(OnnxReader, "score", remembered(OnnxReader.score))
        yield


@pytest.fixture
def rows(db):
    """The chain's rows for one event, oldest first."""

    def of_event(event):
        entries = Entry.objects.filter(event=event).order_by("seq")
        return [json.loads(row) for row in entries.values_list("row", flat=True)]

    return of_event
