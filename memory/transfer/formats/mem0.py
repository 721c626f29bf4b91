"""mem0's memories: its API's list, whole or by pages, its structured export, and OpenMemory's."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from uuid import UUID

from memory.notes.labels import MAX_TAGS
from memory.notes.revisions import MAX_CHARS
from memory.text.bodies import title_from
from memory.text.properties import in_words
from memory.transfer.entries import KNOWN_KEYS
from memory.transfer.formats.records import BODY_KEYS, BadRow, Record, Value, plain_key, quoted

# In the opening of a file that is worth reading for them.
SIGNS = re.compile(
    r'\A(?=.*"(?:user_?id|agent_?id|run_?id|hash|results)"\s*:)'
    r'(?:.*"memory"\s*:\s*"|.*"memories"\s*:\s*\[|\s*\{\s*"user"\s*:.*"apps"\s*:\s*\[)',
    re.DOTALL | re.IGNORECASE,
)

LIST_KEYS = ("results", "memories")
_EMPTY: tuple[Value, ...] = (None, "", [], {})
_OWNERS = ("userid", "agentid", "runid", "appid")
_LABELS = {"categories": "tags", "expirationdate": "expires_at"}
_NO_CONTENT = (*_OWNERS, *KNOWN_KEYS, "updatedat", "metadata")
# What mem0 works out from the rest.
_DERIVED = ("hash", "score", "structuredattributes", "categoryids")
_ABOUT_THE_LIST = (
    *(*LIST_KEYS, "count", "total", "next", "previous", "user_id", "user", "apps", "categories"),
    *("memory_categories", "status_history", "export_meta"),
)


def is_memory(row: Record) -> bool:
    """A structured export has the keys that its schema asked for, and so perhaps no text."""
    filled = filled_keys(row)
    if "memory" in filled:
        return "noteid" not in filled and not filled.keys().isdisjoint(_OWNERS)
    return "userid" in filled and not _has_text(row)


def is_list(row: Record) -> bool:
    return any(isinstance(row.fields.get(key), list) for key in LIST_KEYS) and not _has_text(row)


def memories_in(page: Record, warn: Callable[[str], None]) -> Iterator[Record | BadRow]:
    if page.fields.get("next"):
        warn("It is one page of a longer list. Import the other pages too.")
    if others := [key for key in filled_keys(page).values() if key not in _ABOUT_THE_LIST]:
        warn(f"Only its memories are read, not {', '.join(map(quoted, others[:10]))}.")

    # In OpenMemory's export, a memory has the keys of its user's, app's and categories' rows.
    account = page.fields.get("user")
    user = _name(account.get("user_id")) if isinstance(account, dict) else ""
    usual_user = _name(page.fields.get("user_id"))
    apps, categories = _names(page, "apps"), _names(page, "categories")
    items = [item for key in LIST_KEYS for item in _listed(page, key)]
    for number, item in enumerate(items, 1):
        given: dict[str, Value] = dict(item) if isinstance(item, dict) else {"memory": item}
        given["user_id"] = user or given.get("user_id", usual_user)
        if apps:
            given["app"] = apps.get(in_words(given.pop("app_id", None)))
        if isinstance(ids := given.get("category_ids"), list):
            given["categories"] = [categories.get(in_words(each)) for each in ids[:MAX_TAGS]]
        # The first release took no list.
        yield as_note(Record(given, line=page.line, name=f"memory {number}", former=Record({})))


def as_note(memory: Record) -> Record | BadRow:
    given, filled = memory.fields, filled_keys(memory)
    if (state := given.get("state")) in ("deleted", "archived", "paused"):
        return BadRow(memory.line or 1, f"It is {state} in mem0.", memory.name, is_skipped=True)

    fields: dict[str, Value] = {}
    for plain, key in filled.items():
        label = _LABELS.get(plain, key)
        if plain not in _DERIVED and (key, state) != ("state", "active"):
            fields[key if plain_key(label) in filled else label] = given[key]
    if not _has_text(memory):
        said = [key for key in fields if plain_key(key) not in _NO_CONTENT]
        fields["memory"] = "\n".join(f"{key}: {in_words(fields.pop(key))}" for key in said)

    labels: dict[str, Value] = {"class": "memory"}
    owner = _name(given[filled["userid"]]) if "userid" in filled else ""
    if "userid" in filled:
        user = given[filled["userid"]] if "subject" in filled else fields.pop(filled["userid"])
        keys = {plain_key(key): key for key in fields}
        text = next((fields[keys[each]] for each in BODY_KEYS if each in keys), "")
        # "Is allergic to walnuts" does not say who is, and a search's results show no subject.
        title = f"{owner}: {title_from(in_words(text))}"
        labels |= {"title": title, "subject": user, "personal_data": True}
    fields |= {name: value for name, value in labels.items() if plain_key(name) not in filled}
    former, lasting_key = memory.former or memory, _lasting_key(memory)
    return replace(memory, fields=fields, lasting_key=lasting_key, former=former, owner=owner)


def filled_keys(row: Record) -> dict[str, str]:
    """The spelling of each key that has a value, by its plain form."""
    return {plain_key(key): key for key, value in row.fields.items() if value not in _EMPTY}


def _has_text(row: Record) -> bool:
    return any(plain_key(key) in BODY_KEYS for key in row.fields)


def _listed(page: Record, key: str) -> list[Value]:
    return found if isinstance(found := page.fields.get(key), list) else []


def _names(page: Record, key: str) -> dict[str, Value]:
    rows = (each for each in _listed(page, key) if isinstance(each, dict))
    return {in_words(each.get("id")): _name(each.get("name")) for each in rows}


def _name(value: Value) -> str:
    """Every memory repeats it. One that is too long stays so, and is no label."""
    return in_words(value)[: MAX_CHARS["subject"] + 1]


def _lasting_key(memory: Record) -> str:
    """Any other ID may be another file's too."""
    try:
        return f"mem0 {UUID(in_words(memory.fields.get('id')))}"
    except ValueError:
        return ""
