import os

import django
from django.utils.module_loading import import_string

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "heartwood.settings")
django.setup(set_prefix=False)

# Applications served beside Django, by path.
MOUNTS = {"/mcp": "memory.mcp.endpoint.Endpoint"}
ORGANIZATION_OF_A_TOKEN = "memory.oauth.bearer.organization_of"

application = import_string("heartwood.server.application.Application")(
    {path: import_string(factory)() for path, factory in MOUNTS.items()},
    import_string("heartwood.server.tenants.Tenants")(import_string(ORGANIZATION_OF_A_TOKEN)),
)
