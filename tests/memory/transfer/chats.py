"""Builds conversations in the shapes that ChatGPT and Claude export."""

from datetime import UTC, datetime, timedelta

BEGAN = datetime(2025, 3, 4, 9, tzinfo=UTC)
NO_PARENT = "00000000-0000-4000-8000-000000000000"


def at(minute):
    return BEGAN + timedelta(minutes=minute)


def says(role, *parts, kind="text", to="all", **metadata):
    return {
        "author": {"role": role, "name": None, "metadata": {}},
        "content": {"content_type": kind, "parts": list(parts)},
        "recipient": to,
        "metadata": metadata,
    }


def chatgpt(chat_id, title, messages, *, parents=None, last=None):
    """Each message follows the one before, and comes a minute later, unless `parents` has it."""
    mapping, before = {"root": {"id": "root", "message": None, "parent": None}}, "root"
    for minute, (key, message) in enumerate(messages.items()):
        timed = {"id": key, "create_time": at(minute).timestamp(), **message}
        mapping[key] = {"id": key, "message": timed, "parent": (parents or {}).get(key, before)}
        before = key
    for key, node in mapping.items():
        node["children"] = [other for other, each in mapping.items() if each["parent"] == key]
    return {
        "title": title,
        "create_time": BEGAN.timestamp(),
        # Their order means nothing.
        "mapping": dict(sorted(mapping.items())),
        "current_node": last or before,
        "conversation_id": chat_id,
    }


def sends(sender, *blocks, **fields):
    content = [{"type": "text", "text": each} if isinstance(each, str) else each for each in blocks]
    return {"sender": sender, "text": "All blocks, run together.", "content": content, **fields}


def claude(chat_id, name, messages, *, parents=None):
    """Without `parents` it is an older export, which names none."""
    listed, before = [], NO_PARENT
    for minute, (key, message) in enumerate(messages.items()):
        parent = {} if parents is None else {"parent_message_uuid": parents.get(key, before)}
        moment = at(minute).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        listed.append({"uuid": key, "created_at": moment, "attachments": [], **parent, **message})
        before = key
    return {"uuid": chat_id, "name": name, "created_at": BEGAN.isoformat(), "chat_messages": listed}
