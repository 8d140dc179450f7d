"""The files of ACUTE-Eval: a model's predictions, ParlAI pairings, and a table of votes."""

import hashlib
import json
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, NotRequired

from typing_extensions import TypedDict

from accentor_collect.domain import Speaker
from accentor_collect.errors import InputError
from accentor_collect.formats import limits
from accentor_collect.formats.files import read_json_lines, read_table
from accentor_collect.formats.layout import FieldError, check

Chat = list[tuple[Speaker, str]]

_VOTE_COLUMNS = {
    "dialogue": ["dialogue_id"],
    "question": [],
    "system_a": [],
    "system_b": [],
    "winner": [],
}


class Pair(NamedTuple):
    systems: tuple[str, str]
    chats: tuple[Chat, Chat]
    subjects: tuple[str, str]  # what identifies each chat's dialogue
    correct: int | None = None  # the better chat of an onboarding pair


class Predictions(NamedTuple):
    system: str
    responses: dict[tuple[str, str, str], dict[int, str]]  # by dialogue identity, then by turn


class Vote(NamedTuple):
    dialogue: str
    question: str
    system_a: str
    system_b: str
    winner: str
    annotator: str


class _Response(TypedDict):
    turn: int
    text: str


class _PredictionRow(TypedDict):
    corpus: str
    split: str | None
    dialogue_id: str
    system: str
    turns: list[_Response]


class _Utterance(TypedDict):
    text: str
    id: NotRequired[str]
    speaker: NotRequired[str]


class _Conversation(TypedDict):
    dialogue: list[_Utterance]


class _PairingRow(TypedDict):
    speakers_to_eval: list[str]
    dialogue_dicts: list[_Conversation]
    dialogue_ids: NotRequired[list[str | int] | None]
    is_onboarding: NotRequired[bool | None]
    correct_answer: NotRequired[str | None]


def read_predictions(path: Path) -> Predictions:
    system, responses = None, {}
    for place, row in _rows(path, _PredictionRow):
        system = system or row["system"]
        identity = (row["corpus"], row["split"] or "", row["dialogue_id"])
        if row["system"] != system:
            raise InputError(f"{place}: a second system, {row['system']}. Give each its own file.")
        if identity in responses:
            raise InputError(f"{place}: the dialogue {row['dialogue_id']} is there twice.")
        responses[identity] = {turn["turn"]: turn["text"] for turn in row["turns"]}
    return Predictions(system or path.stem, responses)


def read_pairings(path: Path) -> list[Pair]:
    return [_pair(row, place) for place, row in _rows(path, _PairingRow)]


def _rows(path: Path, shape: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    rows = list(read_json_lines(path))
    if not rows:
        raise InputError(f"{path} is empty.")
    for line, row in rows:
        try:
            check(shape, row)
        except FieldError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
        yield f"{path}, line {line}", row


def _pair(row: dict[str, Any], place: str) -> Pair:
    names, conversations = row["speakers_to_eval"], row["dialogue_dicts"]
    ids = row.get("dialogue_ids") or [c.get("conversation_id") for c in conversations]
    if not len(names) == len(conversations) == len(ids) == 2:
        raise InputError(
            f"{place}: speakers_to_eval, dialogue_dicts and any ids must hold two each."
        )
    if names[0] == names[1]:
        raise InputError(f"{place}: speakers_to_eval names {names[0]} twice.")
    if row.get("is_onboarding") and row.get("correct_answer") not in names:
        raise InputError(
            f"{place}: an onboarding pair needs a correct_answer: {' or '.join(names)}."
        )
    first, second = (_chat(c, name, place) for c, name in zip(conversations, names, strict=True))
    correct = names.index(row["correct_answer"]) if row.get("is_onboarding") else None
    subjects = (_subject(ids[0], first), _subject(ids[1], second))
    return Pair((names[0], names[1]), (first, second), subjects, correct)


def _chat(conversation: dict[str, Any], assistant: str, place: str) -> Chat:
    chat: Chat = [
        ("assistant" if turn.get("id", turn.get("speaker")) == assistant else "user", turn["text"])
        for turn in conversation["dialogue"]
    ]
    if all(speaker == "user" for speaker, _ in chat):
        raise InputError(f"{place}: no turn of {assistant}'s dialogue has the id {assistant!r}.")
    if len(chat) > limits.TURNS or max(len(text) for _, text in chat) > limits.UTTERANCE_CHARACTERS:
        raise InputError(
            f"{place}: a dialogue is over the limit of {limits.TURNS:,} turns or "
            f"{limits.UTTERANCE_CHARACTERS:,} characters a turn."
        )
    return chat


def _subject(dialogue_id: object, chat: Chat) -> str:
    """What the other speaker says counts too, since ids may be absent, or 0 and 1 in every row."""
    content = [text for speaker, text in chat if speaker == "user"] or chat
    return hashlib.sha256(json.dumps([str(dialogue_id), content]).encode()).hexdigest()[:24]


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


def read_votes(path: Path) -> list[Vote]:
    """`winner` is one of the row's systems, or else `a` or `b`.

    A system or a question keeps its first spelling, whatever the letter case of later rows.
    """
    spellings: dict[str, str] = {}

    def spelt(name: str) -> str:
        return spellings.setdefault(_folded(name), name)

    votes = []
    for line, row in read_table(path, _VOTE_COLUMNS, {"annotator": ["rater"]}).records():
        if empty := [name for name in _VOTE_COLUMNS if not row[name]]:
            raise InputError(f"{path}, line {line}: {empty[0]} is empty.")
        a, b = spelt(row["system_a"]), spelt(row["system_b"])
        if a == b:
            raise InputError(f"{path}, line {line}: {a} is compared with itself.")
        sides = {"a": a, "b": b, "system_a": a, "system_b": b, _folded(a): a, _folded(b): b}
        if (winner := sides.get(_folded(row["winner"]))) is None:
            raise InputError(
                f"{path}, line {line}: the winner {row['winner']!r} is neither {a} nor {b}."
            )
        question, annotator = spelt(row["question"]), row.get("annotator", "")
        votes.append(Vote(row["dialogue"], question, a, b, winner, annotator))
    if not votes:
        raise InputError(f"{path} holds no votes.")
    return votes
