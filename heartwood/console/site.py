import pkgutil
from importlib import import_module
from typing import Any

from django.apps import apps
from django.contrib.admin import AdminSite
from django.http import HttpRequest
from django.utils.module_loading import module_has_submodule


class ConsoleSite(AdminSite):
    """Serves the registered pages, and none of the stock views, which know nothing of tenants."""

    site_title = site_header = "Heartwood"

    def __init__(self, name: str = "admin") -> None:
        super().__init__(name)
        self.disable_action("delete_selected")

    def get_urls(self) -> list[Any]:
        # The site is made while Django is still loading the models that pages need.
        from heartwood.console.pages import all_pages

        _import_console_modules()
        return [page.url_pattern() for page in all_pages()]

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        """The base template gets what it needs from template tags."""
        return {}


def _import_console_modules() -> None:
    for app in apps.get_app_configs():
        if app.module and module_has_submodule(app.module, "console"):
            package = import_module(f"{app.name}.console")
            for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
                import_module(module.name)
