"""Reads a request's JSON in one way, whichever front it came through."""

import json
from typing import NoReturn

from heartwood.errors import Invalid


def parse_json(body: bytes) -> object:
    try:
        return json.loads(body.strip() or b"{}", parse_constant=_refuse_constant)
    except RecursionError:
        raise Invalid("The request's JSON is nested too deeply.") from None
    except ValueError as error:
        raise Invalid(f"The request is not valid JSON in UTF-8: {error}.") from None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")
