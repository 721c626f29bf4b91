"""A conversation of Claude's export: a list in `chat_messages`, which may name their parents."""

from collections import Counter
from typing import Any

from memory.transfer.formats.chats import (
    Chat,
    LeftOut,
    Turn,
    as_document,
    kept_branch,
    keyword_at,
    list_at,
    moment_at,
    paragraphs,
    speaker_for,
    text_at,
)

PRODUCT = "Claude"

_LEFT_OUT = {"thinking": LeftOut.THOUGHT, "tool_use": LeftOut.TOOL, "tool_result": LeftOut.TOOL}


def read_claude(conversation: dict[str, Any]) -> Chat:
    chat_id = text_at(conversation, "uuid")
    chat = Chat(
        product=PRODUCT,
        id=chat_id,
        address=chat_id and f"https://claude.ai/chat/{chat_id}",
        title=text_at(conversation, "name"),
        began=moment_at(conversation, "created_at"),
    )
    listed = conversation["chat_messages"]
    messages = {text_at(each, "uuid") or str(place): each for place, each in enumerate(listed)}
    kept = _kept(messages, text_at(conversation, "current_leaf_message_uuid"))
    chat.left_out[LeftOut.BRANCH] += len(listed) - len(kept)
    chat.left_out[LeftOut.SUMMARY] += bool(text_at(conversation, "summary").strip())
    for key in kept:
        message = messages[key]
        speaker = speaker_for(keyword_at(message, "sender"), PRODUCT)
        moment = moment_at(message, "created_at")
        attached = _attached(message, chat.left_out)
        names = [f"Attached: {name}" for name, text in attached if not text]
        chat.turns.append(
            Turn(key, speaker, paragraphs([_said(message, chat.left_out), *names]), moment)
        )
        chat.turns.extend(
            Turn(f"{key} {place}", speaker, f"Attached: {name}\n\n{text}", moment)
            for place, (name, text) in enumerate(attached)
            if text
        )
    return chat


def _is_reply(message: Any) -> bool:
    return keyword_at(message, "sender") == "assistant"


def _kept(messages: dict[str, Any], leaf: str) -> list[str]:
    """An export seldom names its leaf, and the newest message is then taken for it."""
    parents = {key: text_at(each, "parent_message_uuid") for key, each in messages.items()}
    answered = [parents[key] in messages for key, each in messages.items() if _is_reply(each)]
    if not answered or not all(answered):
        return list(messages)  # An older export, which does not show its branches.
    return kept_branch(parents, leaf, lambda key: moment_at(messages[key], "created_at"))


def _said(message: Any, left_out: Counter[LeftOut]) -> str:
    """`text` repeats the blocks, thoughts and placeholders included, so it is the last resort."""
    blocks, texts = list_at(message, "content"), []
    kinds = [keyword_at(block, "type") for block in blocks]
    for block, kind in zip(blocks, kinds, strict=True):
        if kind == "text" or (kind not in _LEFT_OUT and text_at(block, "text")):
            texts.append(text_at(block, "text"))
        elif kind == "tool_use" and (written := _written(block)):
            texts.append(written)
        elif kind != "token_budget":
            left_out[_LEFT_OUT.get(kind, LeftOut.UNKNOWN)] += 1
    return paragraphs(texts) or (text_at(message, "text") if set(kinds) <= {"text"} else "")


def _written(call: Any) -> str:
    """An artifact or a file that Claude wrote, or the new words of an edit to one."""
    if text_at(call, "name") not in ("artifacts", "create_file", "str_replace"):
        return ""
    given = call.get("input")
    text = text_at(given, "content") or text_at(given, "file_text") or text_at(given, "new_str")
    name = text_at(given, "title") or text_at(given, "path").rpartition("/")[2]
    is_prose = text_at(given, "type") == "text/markdown" or name.endswith(".md")
    return text and as_document(name, text, is_prose=is_prose)


def _attached(message: Any, left_out: Counter[LeftOut]) -> list[tuple[str, str]]:
    """Each file's name, and its text if the export has that."""
    attached = [
        (text_at(each, "file_name") or "pasted text", text_at(each, "extracted_content").strip())
        for each in list_at(message, "attachments")
    ]
    names = {name for name, _ in attached}
    files = [text_at(each, "file_name") or "a file" for each in list_at(message, "files")]
    attached += [(name, "") for name in files if name not in names]
    left_out[LeftOut.FILE] += sum(not text for _, text in attached)
    return attached
