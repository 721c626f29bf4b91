from typing import Any

from django.contrib.admin import AdminSite
from django.http import HttpRequest


class ConsoleSite(AdminSite):
    """Serves the pages that each app lists. The stock views know nothing of tenants."""

    site_title = site_header = "Heartwood"

    def __init__(self, name: str = "admin") -> None:
        super().__init__(name)
        self.disable_action("delete_selected")

    def get_urls(self) -> list[Any]:
        # The site is made while Django is still loading the models that pages need.
        from heartwood.console.pages import all_pages

        return [page.url_pattern() for page in all_pages()]

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        """The base template gets what it needs from template tags."""
        return {}
