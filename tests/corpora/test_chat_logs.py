"""Chit-chat attaches only to what the assistant says to the user."""

import json

import pytest

from tests.corpora.examples import as_json, as_lines


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def text(words):
    return {"type": "text", "text": words}


USER, ANSWER = said("user", "Is it open?"), said("assistant", "Yes, until six.")
CALL = {"id": "c1", "type": "function", "function": {"name": "hours", "arguments": "SECRET"}}
IMAGE = {"type": "image_url", "image_url": {"url": "SECRET"}}

# The messages, and the number and speaker of each spoken one.
FORMS = {
    "system prompt": ([said("system", "SECRET"), USER, ANSWER], "1u 2a"),
    "developer prompt": ([said("developer", [text("SECRET")]), USER, ANSWER], "1u 2a"),
    "tool call with null content": (
        [USER, said("assistant", None, tool_calls=[CALL]), said("tool", "SECRET"), ANSWER],
        "0u 3a",
    ),
    "tool call with no content": (
        [USER, {"role": "assistant", "tool_calls": [CALL]}, said("tool", {"a": "SECRET"}), ANSWER],
        "0u 3a",
    ),
    "words beside a tool call": ([USER, ANSWER | {"tool_calls": [CALL]}], "0u 1a"),
    "tool traffic in parts": (
        [
            USER,
            said("assistant", [{"type": "tool_use", "input": "SECRET"}]),
            said("user", [{"type": "tool_result", "content": [text("SECRET")]}]),
            said("assistant", [{"type": "thinking", "thinking": "SECRET"}, text("Until six.")]),
        ],
        "0u 3a",
    ),
    "reasoning channel": ([USER, said("assistant", "SECRET", channel="analysis"), ANSWER], "0u 2a"),
    "parts": ([said("user", [IMAGE, text("Open?")]), said("assistant", [text("Yes.")])], "0u 1a"),
    "blank content": ([USER, said("assistant", " "), ANSWER], "0u 2a"),
    "two assistant messages in a row": ([USER, ANSWER, ANSWER], "0u 1a 2a"),
    "two user messages in a row": ([USER, USER, ANSWER], "0u 1u 2a"),
    "the assistant speaks first": ([ANSWER, USER, ANSWER], "0a 1u 2a"),
    "the user speaks last": ([USER, ANSWER, USER], "0u 1a 2u"),
    "other spellings": ([said("Human", "Open?"), said("AI", "Yes.")], "0u 1a"),
}


@pytest.mark.parametrize(("messages", "spoken"), FORMS.values(), ids=FORMS)
def test_only_spoken_messages_are_turns_and_the_rest_comes_back(project, messages, spoken):
    log = {"id": 7, "messages": messages, "tools": [CALL], "metadata": "SECRET"}
    project.add("logs.jsonl", as_lines(log))
    [dialogue] = project.dialogues()
    assert " ".join(f"{turn.number}{turn.speaker[0]}" for turn in dialogue.turns) == spoken
    assert "SECRET" not in repr(dialogue)
    expected = [
        message | {"beginning": [], "end": []} if f"{number}a" in spoken else message
        for number, message in enumerate(messages)
    ]
    exported = json.loads((project.export() / "logs.jsonl").read_bytes())
    assert as_json(exported) == as_json(log | {"messages": expected})


@pytest.mark.parametrize(
    ("position", "first", "last"),
    [("beginning", "Sure! One.", "Two."), ("end", "One.", "Two. Sure!")],
)
def test_chit_chat_joins_the_outermost_text_part(project, position, first, last):
    prompt = said("system", "Be brief.")
    messages = [prompt, USER, said("assistant", [IMAGE, text("One."), text("Two."), IMAGE])]
    labels = project.write("c.json", {"a": [[2, position, "Sure!", "good", "social"]]})
    log = {"id": "a", "messages": messages, "tools": [CALL], "rating": 5}
    project.add("logs.jsonl", as_lines(log), labels=labels)
    merged = said("assistant", [IMAGE, text(first), text(last), IMAGE])
    assert project.rows("chat") == [{"messages": [prompt, USER, merged], "tools": [CALL]}]
    [row] = project.rows()
    assert (row["turn"], row["history"], row["response"]) == (2, ["Is it open?"], "One.\nTwo.")


def test_a_conversation_without_an_id_gets_one_from_its_content(project, new_project):
    logs = [{"messages": [USER, ANSWER]}, {"messages": [ANSWER]}]
    project.add("a.jsonl", as_lines(*logs, logs[0]))
    other = new_project()
    other.add("b.json", logs[::-1])
    assert len(project.talk()) == 2 and project.talk() == other.talk()
    assert (project.export() / "a.jsonl").read_bytes().count(b"\n") == 3


def test_a_message_keeps_an_end_of_its_own(project, new_project):
    labels = project.write("c.json", {"a": [[1, "end", "Enjoy!", "good", "social"]]})
    log = {"id": "a", "messages": [USER, ANSWER | {"start": 1.5, "end": 4.25}]}
    project.add("logs.jsonl", as_lines(log), labels=labels)
    message = json.loads((project.export() / "logs.jsonl").read_bytes())["messages"][1]
    assert message["end"] == 4.25 and message["chitchat_end"][0]["candidate"] == "Enjoy!"
    assert new_project().load(project.folder / "out").new_labels == 1


def test_a_log_in_which_the_assistant_never_speaks_is_pointed_out(cli, project):
    project.write("a.jsonl", as_lines({"messages": [USER, said("system", "Until six.")]}))
    assert "the assistant never speaks in 1 of 1 dialogues" in cli("import", "a.jsonl").stderr
