from django.urls import path, re_path
from drf_spectacular.views import SpectacularJSONAPIView

from memory.api.views import no_such_route, view_for
from memory.tools.registry import all_tools

urlpatterns = [
    *(path(f"tools/{name}", view_for(tool), name=name) for name, tool in all_tools().items()),
    path("schema", SpectacularJSONAPIView.as_view(), name="schema"),
    re_path(r"^(?P<path>[\s\S]*)$", no_such_route),
]
