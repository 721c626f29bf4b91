import pytest

from memory.api.admin.schema import PREFIX, AdminSchemaGenerator


@pytest.fixture
def manager(org_admin):
    return org_admin.admin_key()


@pytest.fixture(scope="session")
def operations():
    """The method and the path's template of every route."""
    paths = AdminSchemaGenerator().get_schema(public=True)["paths"]
    return [
        (method.upper(), path.removeprefix(f"{PREFIX}/"))
        for path, methods in paths.items()
        for method in methods
    ]


@pytest.fixture
def names(manager, owner, agent, team, shop, teammate):
    """A good value for each parameter of a path. Whatever a member wrote says `marker`."""
    texts = dict.fromkeys(["title", "body", "category", "tags", "thread"], "marker")
    agent.create_note(**texts, subject="Ada", space="team")
    agent.recall(query="marker")
    shop.serving("customer-1").remember_about_user(fact="marker")
    return {
        "app": "shop",
        "end_user": "customer-1",
        "username": "owner",
        "slug": "team",
        "token_id": str(agent.token.id),
        "invitation_id": manager.post("invitations", label="Sam")["id"],
    }


@pytest.fixture
def bodies(manager, names):
    """A good body for each route that takes one."""
    seen = manager.post("erasures/preview", subject="Ada")["seen"]
    return {
        ("PATCH", "members/{username}"): {"clearance": "public"},
        ("POST", "invitations"): {"label": "Kim", "spaces": ["team"]},
        ("POST", "spaces"): {"slug": "ops"},
        ("PUT", "spaces/{slug}/grants/{username}"): {"access": "read"},
        ("PATCH", "apps/{app}"): {"owner": "teammate"},
        ("POST", "erasures/preview"): {"subject": "Ada"},
        ("POST", "erasures"): {"subject": "Ada", "seen": seen},
    }
