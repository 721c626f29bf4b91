"""One view for each tool, derived from its definition."""

import json
from collections.abc import Callable
from typing import Any, ClassVar, NoReturn

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.utils import (
    OpenApiParameter,
    OpenApiResponse,
    extend_schema,
    extend_schema_view,
)
from rest_framework.authentication import BaseAuthentication
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView
from starlette.datastructures import Headers

from heartwood.errors import (
    Invalid,
    NotFound,
    Refusal,
    TooLarge,
    WrongMethod,
)
from heartwood.server.body import request_too_large
from memory.access import Access
from memory.api.schema import error_responses
from memory.authentication import END_USER_HEADER, END_USER_ID, authenticate
from memory.text.json_size import MAX_VALUES, has_more_values
from memory.tools.metering import Meter
from memory.tools.registry import find_tool
from memory.tools.tool import Tool, database_faults_as_unavailable

END_USER = OpenApiParameter(
    END_USER_HEADER,
    {"type": "string", "pattern": f"^{END_USER_ID.pattern}$"},
    OpenApiParameter.HEADER,
    description="For an app's token only: the end user whom the call is for.",
)


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Access]:
        with database_faults_as_unavailable():
            authorization = request.META.get("HTTP_AUTHORIZATION", "")
            return None, authenticate(authorization, _each_header(request, END_USER_HEADER))


def _each_header(request: Request, name: str) -> list[str]:
    """Django joins a repeated header's values with commas, which one value may hold too."""
    if scope := getattr(request, "scope", None):
        return Headers(scope=scope).getlist(name)
    return [request.headers[name]] if name in request.headers else []


class AlwaysJson(DefaultContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class ToolView(APIView):
    tool: ClassVar[Tool]
    authentication_classes = [BearerToken]
    permission_classes = []
    content_negotiation_class = AlwaysJson
    http_method_names = ["post"]

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        meter = Meter()
        try:
            response = super().dispatch(request, *args, **kwargs)
        except Exception:
            meter.stop(self.tool.name, 500)
            raise
        meter.stop(self.tool.name, response.status_code, self.response.data)
        return response

    def post(self, request: Request) -> Response:
        assert isinstance(request.auth, Access)
        # The body is JSON whatever its Content-Type says, so that a plain `curl -d` works.
        reply = self.tool.call(request.auth, parse_json(_body(request)))
        return Response(reply, headers={"Cache-Control": "no-store"})

    def http_method_not_allowed(self, request: Any, *args: Any, **kwargs: Any) -> NoReturn:
        raise WrongMethod("Call a tool with POST, and its arguments as a JSON object.")

    def handle_exception(self, exc: Exception) -> Response:
        if not isinstance(exc, Refusal):
            return super().handle_exception(exc)
        return Response(exc.as_json(), status=exc.status, headers=exc.headers())


def view_for(tool: Tool) -> Callable[..., HttpResponseBase]:
    document = extend_schema(
        operation_id=tool.name,
        description=tool.description,
        tags=[tool.scope.value],
        parameters=[END_USER],
        request={"application/json": tool.arguments},
        responses={200: OpenApiResponse(tool.result, "The result."), **error_responses()},
    )
    bare_view = type(f"{tool.name}_view", (ToolView,), {"tool": tool})
    view_class: type[ToolView] = extend_schema_view(post=document)(bare_view)
    return view_class.as_view()


@csrf_exempt
def no_such_route(request: HttpRequest, path: str) -> JsonResponse:
    refusal = NotFound("There is no such route. Tools are at /api/v1/tools/<name>.")
    if path.partition("/")[0] == "admin":
        refusal = NotFound("There is no such route. /api/v1/admin/schema lists them.")
    elif path.startswith("tools/"):
        try:
            find_tool(path.removeprefix("tools/"))
        except NotFound as no_such_tool:
            refusal = no_such_tool
    return JsonResponse(refusal.as_json(), status=refusal.status)


def _body(request: Request) -> bytes:
    try:
        return request.body
    except RequestDataTooBig:
        raise request_too_large() from None


def parse_json(body: bytes) -> object:
    try:
        text = body.decode(json.detect_encoding(body), "surrogatepass")
        if has_more_values(text):
            raise TooLarge(f"A request may hold at most {MAX_VALUES:,} JSON values.")
        return json.loads(text.strip() or "{}", parse_constant=_refuse_constant)
    except RecursionError:
        raise Invalid("The request's JSON is nested too deeply.") from None
    except ValueError as error:
        raise Invalid(f"The request is not valid JSON in UTF-8: {error}.") from None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")
