"""The console's building blocks: `{% load console %}`."""

import re
from datetime import UTC, datetime
from functools import cache
from typing import Any

from django import template
from django.conf import settings
from django.contrib.admin.templatetags.admin_list import result_headers
from django.contrib.admin.utils import lookup_field
from django.contrib.admin.views.main import ChangeList
from django.forms import BaseForm, BoundField
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from heartwood.classification import Level
from heartwood.console.pages import Section, navigation_for
from heartwood.console.requests import ConsoleRequest

register = template.Library()

ICONS = "heartwood/icons.svg"
LEVEL_TONES = {Level.CONFIDENTIAL: "violet", Level.RESTRICTED: "red"}
MINUTE, HOUR, DAY = 60, 3600, 86_400


@cache
def _icon_urls() -> dict[str, str]:
    sprite = (settings.PACKAGE_DIR / "static" / ICONS).read_text()
    return {name: f"{static(ICONS)}#{name}" for name in re.findall(r'<symbol id="(.+?)"', sprite)}


@register.simple_tag
def icon(name: str, label: str = "") -> SafeString:
    """An icon from the sprite. Give it a label where no words beside it say the same."""
    role = f'role="img" aria-label="{escape(label)}"' if label else 'aria-hidden="true"'
    return mark_safe(f'<svg class="icon" {role}><use href="{_icon_urls()[name]}"/></svg>')


@register.simple_tag
def badge(text: object, tone: str = "") -> SafeString:
    return format_html('<span class="badge {}">{}</span>', tone, text)


@register.simple_tag
def level_badge(level: int | str) -> SafeString:
    known = Level.named(level) if isinstance(level, str) else Level(level)
    return badge(known.label, LEVEL_TONES.get(known, ""))


@register.simple_tag
def when(moment: datetime | None, otherwise: str = "never") -> SafeString:
    """How long ago or ahead, with the exact time as a tooltip."""
    if moment is None:
        return format_html('<span class="muted">{}</span>', otherwise)
    moment = moment.astimezone(UTC)
    return format_html(
        '<time datetime="{}" title="{}">{}</time>',
        moment.isoformat(timespec="seconds"),
        f"{moment:%Y-%m-%d %H:%M:%S} UTC",
        _distance_from_now(moment),
    )


def _distance_from_now(moment: datetime) -> str:
    seconds = (timezone.now() - moment).total_seconds()
    span = abs(seconds)
    if span < MINUTE:
        return "just now" if seconds > -1 else "in a moment"
    if span < HOUR:
        words = f"{span // MINUTE:.0f} min"
    elif span < DAY:
        words = f"{span // HOUR:.0f} h"
    elif span < 30 * DAY:
        days = round(span / DAY)
        words = "1 day" if days == 1 else f"{days} days"
    else:
        return f"{moment.day} {moment:%b %Y}"
    return f"{words} ago" if seconds > 0 else f"in {words}"


@register.inclusion_tag("console/parts/field.html")
def field(bound_field: BoundField) -> dict[str, Any]:
    return {"field": bound_field}


@register.inclusion_tag("console/parts/fields.html")
def fields(form: BaseForm) -> dict[str, Any]:
    """A form's own errors, then all its fields."""
    return {"form": form}


@register.inclusion_tag("console/parts/form_errors.html")
def form_errors(form: BaseForm) -> dict[str, Any]:
    return {"form": form}


@register.inclusion_tag("console/parts/code.html")
def code(text: str, label: str = "") -> dict[str, Any]:
    """A block of code with a button that copies it."""
    return {"text": text, "label": label}


@register.simple_block_tag  # type: ignore[attr-defined, untyped-decorator, unused-ignore]
def emptystate(content: str, icon_name: str, heading: str) -> SafeString:
    """What a page shows in place of a list with nothing in it."""
    return format_html(
        '<div class="empty"><span class="tile">{}</span><h3>{}</h3>{}</div>',
        icon(icon_name),
        heading,
        content,
    )


@register.inclusion_tag("console/parts/navigation.html")
def navigation(request: ConsoleRequest) -> dict[str, Any]:
    entries = [(nav, nav.url) for nav in navigation_for(request)]
    above_here = [
        url
        for nav, url in entries
        if request.path == url or (request.path.startswith(url) and nav.section != Section.START)
    ]
    return {
        "entries": [{"nav": nav, "url": url} for nav, url in entries],
        "current_url": max(above_here, key=len, default=""),
    }


@register.simple_tag(takes_context=True)
def list_link(context: template.RequestContext, url: str) -> SafeString:
    keeps_search = context.request.POST.get("q")
    return format_html('href="{0}" hx-post="{0}"' if keeps_search else 'href="{0}"', url)


@register.inclusion_tag("console/parts/list_filters.html")
def list_filters(change_list: ChangeList) -> dict[str, Any]:
    specs: list[Any] = change_list.filter_specs
    offered = [spec for spec in specs if spec.lookup_choices]
    return {"filters": [(spec.title, list(spec.choices(change_list))) for spec in offered]}


@register.inclusion_tag("console/parts/list_table.html")
def list_table(change_list: ChangeList) -> dict[str, Any]:
    headers = list(result_headers(change_list))
    rows = [
        [
            (header["text"], lookup_field(column, row, change_list.model_admin)[2])
            for header, column in zip(headers, change_list.list_display, strict=True)
        ]
        for row in change_list.result_list
    ]
    return {"headers": headers, "rows": rows}
