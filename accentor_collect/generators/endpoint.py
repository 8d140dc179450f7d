"""Chit-chat from an OpenAI-compatible endpoint: vLLM, Ollama, llama.cpp or a hosted API."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from string import Template
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from pydantic import Field

from accentor_collect import recipe
from accentor_collect.domain import POSITIONS, Dialogue, Turn
from accentor_collect.errors import InputError, ModelError
from accentor_collect.generators.base import Place, Proposal
from accentor_collect.text import repair

_REFUSAL = re.compile(
    r"\W*((I'm|I am) sorry,? (but )?|sorry,? (but )?|I apologi[sz]e,? but )?"
    r"(I( can't| cannot| won't| am unable to|'m unable to) "
    r"(help|assist|comply|do|provide|fulfil|create)|as an AI)",
    re.IGNORECASE,
)
_ABOUT_THIS_DIALOGUE = re.compile(r"context|too long|content.?(filter|policy)", re.IGNORECASE)


class Request(NamedTuple):
    digest: str  # the same for a request that has been paid for already
    prompt: str
    seed: int
    place: Place | None  # None when it covers the whole dialogue


class Reply(NamedTuple):
    text: str
    outcome: str  # answered, refused or cut off
    prompt_tokens: int = 0
    completion_tokens: int = 0


class EndpointGenerator:
    """Asking is separate from parsing, so that the caller can store each reply as it arrives."""

    class Options(recipe.Options):
        base_url: str = ""
        model: str = ""
        api_key_env: str = "OPENAI_API_KEY"
        ask: Literal["dialogue", "turn"] = "dialogue"
        prompt: str
        turn_prompt: str = ""
        style: str = "friendly and brief"
        count: int = Field(24, ge=1)
        concurrency: int = Field(4, ge=1, le=256)
        max_retries: int = Field(5, ge=0)
        timeout: float = Field(120.0, gt=0)
        send_seed: bool = True
        request: dict[str, Any] = {}  # noqa: RUF012

    def __init__(self, options: Options) -> None:
        import openai

        self.options = options
        self._url = options.base_url or os.environ.get("OPENAI_BASE_URL", "")
        self.revision = options.model or os.environ.get("OPENAI_MODEL", "")
        if not (self._url.startswith(("http://", "https://")) and self.revision):
            raise InputError(
                "The recipe names no endpoint or no model, so nothing was sent. Set base_url "
                "(such as http://localhost:11434/v1) and model in it, or OPENAI_BASE_URL and "
                "OPENAI_MODEL."
            )
        if "@" in urlsplit(self._url).netloc or "?" in self._url:
            raise InputError(
                f"base_url is stored, so keep keys out of it: use {options.api_key_env}."
            )
        self._template = Template(
            options.prompt if options.ask == "dialogue" else options.turn_prompt
        )
        if "dialogue" not in self._template.get_identifiers():
            raise InputError("The recipe's prompt must hold $dialogue, where the dialogue goes.")
        self._key = os.environ.get(options.api_key_env, "").strip()
        self._client = openai.OpenAI(
            base_url=self._url,
            api_key=self._key or "none",
            max_retries=options.max_retries,
            timeout=options.timeout,
        )

    def requests(self, dialogue: Dialogue, seed: int) -> list[Request]:
        if self.options.ask == "dialogue":
            return [self._request(dialogue.turns, seed, None)] if dialogue.exchanges() else []
        return [
            self._request(dialogue.up_to(turn), seed, Place(turn, position))
            for turn in dialogue.exchanges()
            for position in POSITIONS
        ]

    def ask(self, request: Request) -> Reply:
        import openai

        try:
            completion = self._client.chat.completions.create(
                model=self.revision,
                messages=[{"role": "user", "content": request.prompt}],
                seed=request.seed if self.options.send_seed else openai.omit,
                extra_body=self.options.request,
            )
        except openai.BadRequestError as error:
            if _ABOUT_THIS_DIALOGUE.search(error.message):
                return Reply("", "refused")
            raise self._failure(error.message) from None
        except (openai.OpenAIError, json.JSONDecodeError) as error:
            raise self._failure(str(error)) from None
        if not hasattr(completion, "choices"):
            raise self._failure("the answer is not a chat completion")
        usage = completion.usage
        tokens = (usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else (0, 0)
        if not completion.choices or not (choice := completion.choices[0]).message:
            return Reply("", "answered", *tokens)
        text = choice.message.content if isinstance(choice.message.content, str) else ""
        refused = choice.message.refusal or choice.finish_reason == "content_filter"
        if refused or _REFUSAL.match(text.replace("’", "'")):
            return Reply(text, "refused", *tokens)
        return Reply(text, "cut off" if choice.finish_reason == "length" else "answered", *tokens)

    def parse(
        self, dialogue: Dialogue, request: Request, reply: Reply, counts: Counter[str]
    ) -> list[Proposal]:
        """The reply's proposals. Whatever is unusable is counted instead."""
        text = reply.text.rpartition("</think>")[2].strip()
        if reply.outcome != "answered" or not text:
            counts["empty" if reply.outcome == "answered" else reply.outcome] += 1
            return []
        if request.place:
            return [Proposal(*request.place, text.splitlines()[0].strip('"“” '))]
        found = list(_proposals(text, dialogue))
        counts["malformed"] += found.count(None)
        counts["empty"] += not found
        return [proposal for proposal in found if proposal]

    def _request(self, turns: tuple[Turn, ...], seed: int, place: Place | None) -> Request:
        lines = [
            f"User: {repair(turn.text)}"
            if turn.speaker == "user"
            else f"{'' if place else f'[{turn.number}] '}Assistant: {repair(turn.text)}"
            for turn in turns
        ]
        prompt = self._template.safe_substitute(
            dialogue="\n".join(lines),
            style=self.options.style,
            count=self.options.count,
            position="before" if place and place.position == "beginning" else "after",
        )
        identity = json.dumps(
            [self._url, self.revision, prompt, seed, self.options.request], default=str
        )
        return Request(hashlib.sha256(identity.encode()).hexdigest(), prompt, seed, place)

    def _failure(self, cause: str) -> ModelError:
        cause = cause.replace(self._key, "***") if self._key else cause
        return ModelError(
            f"The model {self.revision!r} at {self._url} failed: {cause[:300]}\nCheck the server, "
            f"the model's name and {self.options.api_key_env}, then repeat the command: finished "
            "requests are not sent again."
        )


def _proposals(text: str, dialogue: Dialogue) -> Iterator[Proposal | None]:
    """The items of the JSON list in a reply, with None for each malformed one."""
    try:
        items = json.loads(text[text.find("[") : text.rfind("]") + 1])
    except (ValueError, RecursionError):
        items = [None]
    turns = {str(number): number for number in dialogue.exchanges()}
    for item in items:
        match item:
            case {"turn": turn, "position": "beginning" | "end" as position, "text": str(line)} if (
                str(turn) in turns and line.strip()
            ):
                yield Proposal(turns[str(turn)], position, line)
            case _:
                yield None
