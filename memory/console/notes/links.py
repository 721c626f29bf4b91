"""Leads a note's [[links]] and relative links to the notes that they name."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import count
from typing import NamedTuple
from urllib.parse import unquote
from uuid import UUID

from django.urls import reverse
from django.utils.text import slugify
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from heartwood.console.addresses import sealed_address
from heartwood.console.requests import ConsoleRequest
from memory.access import Access
from memory.console.whose import memory_url
from memory.models import Revision
from memory.notes.links import notes_named
from memory.text.keywords import term_key
from memory.text.paths import plain_name

# Is given names, and gives the attributes of a link for each that leads somewhere.
Finder = Callable[[Collection[str]], Mapping[str, dict[str, str]]]

MOST_NAMES = 2000
# The same for a note that is hidden from the viewer and for one that does not exist.
NO_NOTE = "No note that you can read in this space has this name."
SEVERAL = "Several notes have this name."
NO_ATTACHMENT = "attachment not imported"

_WIKI_LINK = re.compile(r"!?\[\[([^\[\]\n|]{1,500})(?:\|([^\[\]\n]{0,500}))?\]\](?!\()")
_ADDRESS = re.compile(r"[a-z][a-z\d+.-]*:|//|/console/", re.IGNORECASE)
_ATTACHMENT = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|avif|bmp|heic|tiff?|pdf|epub|mp[34]|m4a|wav|ogg|flac|mov|mkv|webm"
    r"|docx?|xlsx?|pptx?|od[tsp]|zip|canvas|base|excalidraw|drawio)\Z",
    re.IGNORECASE,
)


class _Link(NamedTuple):
    name: str
    heading: str
    opening: Token
    closing: Token


def finder_for(request: ConsoleRequest, access: Access, revision: Revision) -> Finder:
    def attributes(name: str, note_ids: list[UUID]) -> dict[str, str]:
        if len(note_ids) == 1:
            return {"href": reverse("admin:note", args=note_ids)}
        space = access.space_by_id(revision.note.space_id).slug
        search = {"q": plain_name(name), "space": space}
        address = sealed_address(request, memory_url(request, "notes"), search)
        return {"href": address, "title": SEVERAL}

    def find(names: Collection[str]) -> dict[str, dict[str, str]]:
        found = notes_named(access, names, within=revision)
        return {name: attributes(name, ids) for name, ids in found.items() if ids}

    return find


def wiki_link(state: StateInline, silent: bool) -> bool:
    """A rule for the parser. An embedded note, `![[Note]]`, is a link too."""
    match = _WIKI_LINK.match(state.src, state.pos, state.posMax)
    if not match or state.linkLevel or not match[1].strip():
        return False
    if not silent:
        target = match[1].removesuffix("\\").strip()
        # After a picture's name comes its size.
        alias = "" if _ATTACHMENT.search(target) else (match[2] or "").strip()
        state.push("link_open", "a", 1).meta["target"] = target
        state.push("text", "", 0).content = alias or " › ".join(filter(None, target.split("#")))
        state.push("link_close", "a", -1)
    state.pos = match.end()
    return True


def anchor(heading: str) -> str:
    """A digest, which keeps a note's words out of addresses and apart from the page's own IDs."""
    words = slugify(heading, allow_unicode=True).replace("-", "")
    return f"heading-{term_key(words) % 2**32:08x}"


def lead_links(inlines: Iterable[Token], find: Finder | None) -> None:
    """Without `find`, as in a preview, links are shown but lead nowhere."""
    links = [link for each in inlines for link in _links_in(each)]
    names = list(dict.fromkeys(link.name for link in links if link.name))[:MOST_NAMES]
    found = find(names) if find else {}
    asked = set(names) if find else set()
    for name, heading, opening, closing in links:
        fragment = f"#{anchor(heading)}" if heading and not heading.startswith("^") else ""
        if name in found:
            opening.attrs = {**found[name], "href": found[name]["href"] + fragment}
        elif fragment and not name:
            opening.attrs = {"href": fragment}
        elif _ATTACHMENT.search(name):
            opening.tag = closing.tag = "span"
            opening.attrs, closing.type = {"class": "attachment"}, "attachment_close"
        else:
            opening.tag = closing.tag = "span"
            opening.attrs = {"class": "unlinked", **({"title": NO_NOTE} if name in asked else {})}


def _links_in(inline: Token) -> Iterator[_Link]:
    children = inline.children or []
    for place, opening in enumerate(children):
        address = str(opening.attrs.get("href", ""))
        if opening.type != "link_open" or _ADDRESS.match(address):
            continue
        closing = next(children[at] for at in count(place) if children[at].type == "link_close")
        name, *headings = opening.meta.get("target", address).split("#")
        heading = headings[-1] if headings else ""
        if address:
            name, heading = unquote(name.partition("?")[0]), unquote(heading)
            _drop_image_mark(children, place, name)
        yield _Link(name.strip(), heading, opening, closing)


def _drop_image_mark(children: list[Token], place: int, name: str) -> None:
    """A picture is parsed as a "!" and a link, whose text is often empty."""
    if place and children[place - 1].type == "text" and _ATTACHMENT.search(name):
        children[place - 1].content = children[place - 1].content.removesuffix("!")
    if children[place + 1].type == "link_close":
        children[place + 1].content = name.rpartition("/")[2]
