"""The one base class for admin change lists."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar, cast

from django.contrib import admin
from django.contrib.admin.utils import get_fields_from_path
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse

from heartwood.console.pages import Nav, page
from heartwood.console.requests import Audience, ConsoleRequest

Row = TypeVar("Row", bound=Model)
Admin = TypeVar("Admin", bound="type[ScopedModelAdmin[Any]]")


class ScopedModelAdmin(admin.ModelAdmin[Row]):
    """A list that can be searched, sorted, filtered and paged, of only the rows in `scope`.

    It has no forms, actions, history or autocomplete. A change is made by a page that calls the
    same function as the API, so it gets its chain row, and nothing is copied to admin's own log.
    """

    audience: ClassVar[Audience]
    change_list_template = "console/list.html"
    actions = None
    list_display_links = None
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False

    def scope(self, request: ConsoleRequest) -> QuerySet[Row]:
        raise NotImplementedError

    def page_context(self, request: ConsoleRequest) -> dict[str, Any]:
        return {}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Row]:
        return self.scope(cast(ConsoleRequest, request))

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        """The stock filter for a relation offers every tenant's objects."""
        return [
            (spec, admin.RelatedOnlyFieldListFilter) if self._is_relation(spec) else spec
            for spec in self.list_filter
        ]

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Admin lets an address filter by any column, which would reveal those not shown."""
        for spec in self.list_filter:
            if isinstance(spec, str) and lookup in (f"{spec}__exact", f"{spec}__id__exact"):
                return True
            if lookup == getattr(spec, "parameter_name", None):
                return True
        return False

    def has_view_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return self.audience.includes(cast(ConsoleRequest, request))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return False

    def _is_relation(self, spec: object) -> bool:
        return isinstance(spec, str) and get_fields_from_path(self.model, spec)[-1].is_relation


def list_page(
    model: type[Model],
    route: str,
    *,
    name: str,
    audience: Audience = Audience.MEMBERS,
    nav: Nav | None = None,
) -> Callable[[Admin], Admin]:
    """Register a ScopedModelAdmin with the site, and serve its list as a page."""

    def register(admin_class: Admin) -> Admin:
        admin_class.audience = audience
        admin.site.register(model, admin_class)
        model_admin = cast(ScopedModelAdmin[Any], admin.site.get_model_admin(model))

        @page(route, name=name, audience=audience, nav=nav)
        def change_list(request: ConsoleRequest) -> HttpResponse:
            return model_admin.changelist_view(request, model_admin.page_context(request))

        return admin_class

    return register
