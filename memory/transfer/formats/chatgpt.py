"""A conversation of ChatGPT's export: a tree in `mapping`, whose kept leaf is `current_node`."""

import json
import re
from collections import Counter
from typing import Any

from memory.text.json_size import has_more_values
from memory.transfer.formats.chats import (
    Chat,
    LeftOut,
    Turn,
    as_document,
    is_set,
    kept_branch,
    keyword_at,
    list_at,
    moment_at,
    paragraphs,
    speaker_for,
    text_at,
)

PRODUCT = "ChatGPT"

# Private characters stand where the app draws a citation or a name.
_MARK = re.compile("\ue200[^\ue200\ue201]*+\ue201|[\ue203\ue204\ue206]")
_NAME_IN_MARK = re.compile('\ue200\\w*entity\ue202\\["[^"]*", ?"([^"]*)"')


def read_chatgpt(conversation: dict[str, Any]) -> Chat:
    chat_id = text_at(conversation, "conversation_id") or text_at(conversation, "id")
    chat = Chat(
        product=PRODUCT,
        id=chat_id,
        address=chat_id and f"https://chatgpt.com/c/{chat_id}",
        title=text_at(conversation, "title"),
        began=moment_at(conversation, "create_time"),
    )
    nodes = conversation["mapping"]
    parents = {key: text_at(node, "parent") for key, node in nodes.items()}
    messages = {key: node["message"] for key, node in nodes.items() if is_set(node, "message")}
    last = text_at(conversation, "current_node")
    for key in kept_branch(parents, last, lambda key: moment_at(messages.get(key), "create_time")):
        if (message := messages.pop(key, None)) and (text := _said(message, chat.left_out)):
            speaker = speaker_for(keyword_at(message, "author", "role"), PRODUCT)
            chat.turns.append(Turn(key, speaker, text, moment_at(message, "create_time")))
    chat.left_out[LeftOut.BRANCH] += len(messages)
    return chat


def _said(message: Any, left_out: Counter[LeftOut]) -> str:
    """What the chat showed of a message."""
    role = keyword_at(message, "author", "role")
    recipient = keyword_at(message, "recipient") or "all"
    kind = keyword_at(message, "content", "content_type")
    parts = list_at(message, "content", "parts")
    # A voice chat has its words in parts of their own.
    texts = [part if isinstance(part, str) else text_at(part, "text") for part in parts]
    text = paragraphs([*texts, text_at(message, "content", "text")])

    if kind in ("thoughts", "reasoning_recap"):
        left_out[LeftOut.THOUGHT] += kind == "thoughts"
    elif kind.endswith("_editable_context"):
        left_out[LeftOut.HIDDEN] += 1
    elif role == "system" or is_set(message, "metadata", "is_visually_hidden_from_conversation"):
        left_out[LeftOut.HIDDEN] += bool(text)
    elif recipient == "bio":
        return text and f"Saved to memory: {text}"
    elif recipient.startswith("canmore.") and (canvas := _canvas(text)):
        return canvas
    elif role == "tool" or recipient != "all":
        left_out[LeftOut.TOOL] += 1
    else:
        names = [text_at(each, "name") for each in list_at(message, "metadata", "attachments")]
        pictures = sum(text_at(each, "content_type") == "image_asset_pointer" for each in parts)
        left_out[LeftOut.FILE] += max(len(names), pictures)
        left_out[LeftOut.UNKNOWN] += not (text or parts or kind == "text")
        text = text_at(message, "metadata", "model_dil_v2", "fallbackMarkdown") or text
        shown = _without_marks(text, list_at(message, "metadata", "content_references"))
        return paragraphs([shown, *(f"Attached: {name}" for name in names if name)])
    return ""


def _canvas(call: str) -> str:
    try:
        given = None if has_more_values(call) else json.loads(call, strict=False)
    except (ValueError, RecursionError):
        return ""
    if content := text_at(given, "content"):
        is_prose = not text_at(given, "type").startswith("code")
        return as_document(text_at(given, "name"), content, is_prose=is_prose)
    return paragraphs([text_at(each, "replacement") for each in list_at(given, "updates")])


def _without_marks(text: str, references: list[Any]) -> str:
    readings = {text_at(each, "matched_text"): text_at(each, "alt") for each in references}

    def reading(mark: re.Match[str]) -> str:
        name = _NAME_IN_MARK.match(mark[0])
        # Only once, or a mark that comes again and again would multiply the text.
        return readings.pop(mark[0], "") or (name[1] if name else "")

    return _MARK.sub(reading, text)
