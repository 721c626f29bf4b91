"""The one base class for the console's lists."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar, cast

from django.contrib import admin
from django.core.paginator import Page, Paginator
from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django_htmx.http import replace_url

from heartwood.console.addresses import SEALED, asked_in, sealed_address
from heartwood.console.requests import ConsoleRequest

Listed = TypeVar("Listed", bound=Model)
MAX_SEARCH_CHARS = 200


class _NearestPage(Paginator[Any]):
    """Someone else may have shortened the list. Admin would then drop the search and filters."""

    def page(self, number: int | str) -> Page[Any]:
        return super().page(min(max(int(number), 1), self.num_pages))


class ScopedModelAdmin(admin.ModelAdmin[Listed]):
    """A list that can be searched, sorted, filtered and paged, of only the rows in `scope`.

    It has no forms, actions, history or autocomplete. A change is made by a page that calls the
    same function as the API, so it gets its chain row, and nothing is copied to admin's own log.
    """

    change_list_template = "console/list.html"
    # The template that the list extends.
    frame = "console/base.html"
    paginator = _NearestPage
    actions = None
    list_display_links = None
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    # Set where the words searched for are a note's or a query's, which stay out of addresses.
    posts_searches = False

    @classmethod
    def view(cls, request: ConsoleRequest, **_: object) -> HttpResponse:
        (registered,) = (each for each in admin.site._registry.values() if type(each) is cls)
        if "page" in request.GET:  # What the console's other lists call it.
            return redirect(f"{request.path}?{request.GET.urlencode().replace('page=', 'p=')}")
        if cls.posts_searches:
            # From here on, a search that Back or Reload repeats is like a posted one.
            repeated: Any = request
            repeated.POST, repeated.GET = asked_in(request), request.GET.copy()
            repeated.GET.pop(SEALED, None)
        response = registered.changelist_view(request)
        if isinstance(response, TemplateResponse) and "cl" in (
            context := response.context_data or {}
        ):
            context |= {"frame": cls.frame, "search": request.POST.get("q", context["cl"].query)}
            context["cl"].page_num = min(
                max(context["cl"].page_num, 1), context["cl"].paginator.num_pages
            )
            context |= registered.page_context(request, context["cl"].result_list)
        if request.htmx and cls.posts_searches:
            address = f"{request.path}?{request.GET.urlencode()}".rstrip("?")
            if words := request.POST.get("q"):
                address = sealed_address(request, address, {"q": words})
            return replace_url(response, address)
        return response

    def scope(self, request: ConsoleRequest) -> QuerySet[Listed]:
        raise NotImplementedError

    def page_context(self, request: ConsoleRequest, shown: Sequence[Listed]) -> dict[str, Any]:
        return {}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Listed]:
        return self.scope(cast(ConsoleRequest, request))

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Listed], search_term: str
    ) -> tuple[QuerySet[Listed], bool]:
        # Each word adds a condition, and SQLite takes only so many.
        words = request.POST.get("q", search_term)[:MAX_SEARCH_CHARS]
        return super().get_search_results(request, queryset, words)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Admin lets an address filter by any column, which would reveal those not shown."""
        return lookup in (getattr(spec, "parameter_name", None) for spec in self.list_filter)

    def has_view_permission(self, request: HttpRequest, obj: Listed | None = None) -> bool:
        """The route names its audience, and `scope` what each of them sees."""
        return bool(cast(ConsoleRequest, request).memberships)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Listed | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Listed | None = None) -> bool:
        return False


def choice_filter(
    name: str, choices: Callable[[ConsoleRequest], Mapping[str, Q]]
) -> type[admin.SimpleListFilter]:
    """A filter with a condition for each of its values. Admin's own would list every tenant's."""

    class ChoiceFilter(admin.SimpleListFilter):
        title = parameter_name = name

        def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
            self.conditions = choices(cast(ConsoleRequest, request))
            return [(value, value.replace("_", " ")) for value in self.conditions]

        def has_output(self) -> bool:
            """Admin ignores a filter that offers nothing, and would then list every row."""
            return True

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            if (value := self.value()) is None:
                return queryset
            return queryset.filter(self.conditions.get(value, Q(pk__in=[])))

    return ChoiceFilter


def column_filter(column: str, values: Iterable[str]) -> type[admin.SimpleListFilter]:
    conditions = {value: Q((column, value)) for value in values}
    return choice_filter(column, lambda request: conditions)
