"""Chat logs: `messages` with `role` and `content`, one conversation to a line."""

from typing import Any

from typing_extensions import TypedDict

from accentor_collect.domain import Position, Speaker, Turn
from accentor_collect.formats.layout import SPEAKERS, FieldError, Json, Layout, check
from accentor_collect.text import phrase_key

_ROLES: dict[str, Speaker | None] = SPEAKERS | {"system": None, "sys": None, "s": None}
_TEXT_PARTS = ("text", "input_text", "output_text")
_PRIVATE_CHANNELS = ("analysis", "thought")


class _Message(TypedDict):
    role: str


class _Conversation(TypedDict):
    messages: list[_Message]


class Chat(Layout):
    name = "chat"
    turns_field = "messages"
    text_field = "content"
    id_fields = ("dialogue_id", "conversation_id", "id")
    free_form = True

    def spoken_turns(self, raw: Any) -> list[Turn]:
        check(_Conversation, raw)
        turns = []
        for number, message in enumerate(raw["messages"]):
            role = phrase_key(message["role"])
            if role not in _ROLES:
                raise FieldError(
                    f"messages[{number}].role",
                    f"should be user, assistant, system or tool, not {message['role']!r:.40}",
                )
            speaker = _ROLES[role]
            if speaker is None or _is_private(message):
                continue
            _check_content(message, f"messages[{number}].content")
            text = "\n".join(holder[key] for holder, key in _texts(message))
            if text.strip():
                turns.append(Turn(number, speaker, text))
        return turns

    def merge(self, raw: Json, number: int, position: Position, affix: str) -> None:
        texts = _texts(raw["messages"][number])
        holder, key = texts[0 if position == "beginning" else -1]
        holder[key] = affix + holder[key] if position == "beginning" else holder[key] + affix


def _is_private(message: Json) -> bool:
    """Reasoning, or a message addressed to a tool."""
    to_a_tool = message.get("recipient") not in (None, "all", "user")
    return to_a_tool or message.get("channel") in _PRIVATE_CHANNELS


def _check_content(message: Json, field: str) -> None:
    if not message.keys() & {"content", "tool_calls", "function_call", "refusal", "audio"}:
        raise FieldError(field, "missing")
    content = message.get("content")
    if not isinstance(content, str | list | None):
        raise FieldError(field, f"should be a string, a list of parts or null, not {content!r:.40}")
    for index, part in enumerate(content if isinstance(content, list) else ()):
        if not isinstance(part, str | dict):
            raise FieldError(f"{field}[{index}]", f"should be an object, not {part!r:.40}")
        if isinstance(part, dict) and part.get("type") in _TEXT_PARTS:
            check(str, part.get("text"), f"{field}[{index}].text")


def _texts(message: Json) -> list[tuple[Any, Any]]:
    """Where each spoken text is, as a container and a key. Images and tool parts are not."""
    content = message.get("content")
    if not isinstance(content, list):
        return [(message, "content")] if content else []
    places: list[tuple[Any, Any]] = []
    for index, part in enumerate(content):
        if isinstance(part, str):
            places.append((content, index))
        elif part.get("type", "text") in _TEXT_PARTS and not part.get("thought"):
            places += [(part, "text")] if isinstance(part.get("text"), str) else []
    return [(holder, key) for holder, key in places if holder[key]]
