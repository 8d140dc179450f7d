"""The OpenAI-compatible generator, against a scripted server and a real one, both on loopback."""

import json
import re
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from accentor_collect.recipe import load_recipe
from tests.generation import tiny

KEY = "sk-secret-of-the-test"
LINES = [
    {"turn": 2, "position": "beginning", "text": "What a fine plan."},
    {"turn": 4, "position": "end", "text": "Any day can be a good one."},
]


FENCED = f"```json\n{json.dumps(LINES)}\n```"


def reply(content=FENCED, finish="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 7}}


class Scripted(BaseHTTPRequestHandler):
    """Plays the script of the dialogue that a request is about, then answers well."""

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        number = int(re.search(r"order (\d+)", body["messages"][0]["content"])[1])
        server.requests.append((number, body, self.headers["Authorization"]))
        step = server.scripts[number].pop(0) if server.scripts.get(number) else reply()
        if step == "hang":
            server.finished.wait(60)
            return
        server.active.append(number)
        time.sleep(0.05)
        server.busiest = max(server.busiest, len(server.active))
        server.active.remove(number)
        self.send_response(step[0])
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(step[1]).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.requests, server.scripts, server.active, server.busiest = [], {}, [], 0
        server.finished = threading.Event()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_MODEL", "scripted")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


@pytest.fixture
def llm(recipe):
    """The bundled recipe, with some options of its generator changed."""

    def write(request=None, **changes):
        options = load_recipe("llm").generators[0].model_dump() | changes
        sent = options.pop("request") | (request or {})
        options |= {f"request.{key}": value for key, value in sent.items()}
        table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in options.items())
        return recipe(extends="llm", generators="[[generators]]\n" + table)

    return write


def test_one_request_for_each_dialogue_with_only_what_was_said(cli, server, llm, chats, stored):
    result = cli("generate", chats, "--pipeline", llm(style="like a pirate", concurrency=2))
    assert sorted(number for number, _, _ in server.requests) == list(range(6))
    assert server.busiest <= 2
    for _, body, authorization in server.requests:
        assert authorization == f"Bearer {KEY}"
        assert "like a pirate" in str(body)
        assert "PRIVATE" not in str(body)
    assert [row.text for row in stored()] == [line["text"] for line in LINES] * 6
    assert "6 requests used 600 prompt and 42 completion tokens" in result.stderr
    assert KEY not in result.output
    assert not any(KEY.encode() in path.read_bytes() for path in Path().glob("accentor.db*"))


def test_unusable_replies_are_counted_and_never_become_candidates(cli, server, llm, stored):
    wrong = [{"turn": 1, "position": "end", "text": "On a user's turn."}, {"turn": 2}, "text"]
    replies = [
        reply(None, refusal="No."),
        reply("I'm sorry, but I can't help with that."),
        (400, {"error": {"message": "The context is too long."}}),
        reply(""),
        (200, {"choices": []}),
        reply(finish="length"),
        reply("Here are some lines: nice day!"),
        reply(json.dumps([*wrong, LINES[0]])),
    ]
    server.scripts = {number: [each] for number, each in enumerate(replies)}
    result = cli("generate", tiny.write_chats(Path("c.jsonl"), 8), "--pipeline", llm())
    assert "Unusable: 3 refused, 2 empty, 1 cut off, 4 malformed." in result.stderr
    assert [(row.dialogue_id, row.text) for row in stored()] == [("d7", LINES[0]["text"])]


def test_rate_limits_errors_and_time_outs_are_retried(cli, server, llm, chats, stored):
    server.scripts = {0: [(429, {}), (429, {})], 1: [(500, {})], 2: ["hang"]}
    cli("generate", chats, "--pipeline", llm(timeout=3.0))
    assert not any(server.scripts.values())
    assert len(stored()) == 12


def test_a_finished_request_is_not_paid_for_again(cli, server, llm, chats, stored):
    server.scripts = {1: [(500, {"error": {"message": f"Broken, with {KEY}"}})] * 2}
    pipeline = llm(max_retries=1, concurrency=6)
    failure = cli("generate", chats, "--pipeline", pipeline, fails=True)
    assert "Broken, with ***" in failure.stderr
    assert KEY not in failure.output
    server.requests.clear()
    assert "4 replies were stored" in cli("generate", chats, "--pipeline", pipeline).stderr
    assert [number for number, _, _ in server.requests] == [1]
    assert len(stored()) == 12


def test_nothing_is_sent_unless_an_endpoint_is_named(cli, chats, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setattr("openai.OpenAI", lambda **_: pytest.fail("a client was made"))
    assert "nothing was sent" in cli("generate", chats, "--pipeline", "llm", fails=True).stderr


def test_a_real_local_server(cli, llm, stored, tmp_path):
    pytest.importorskip("uvicorn", reason="needs transformers[serving]")
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = Path(sys.executable).with_name("transformers")
    command = [program, "serve", model, "--host", "127.0.0.1", "--port", str(port)]
    with (tmp_path / "log").open("w") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.5)
        assert server.poll() is None, (tmp_path / "log").read_text()
        url, request = f"http://127.0.0.1:{port}/v1", {"max_tokens": 60, "temperature": 0.0}
        pipeline = llm(request, base_url=url, model=model, ask="turn", concurrency=1)
        result = cli("generate", tiny.write_chats(Path("c.jsonl"), 1, 2), "--pipeline", pipeline)
    finally:
        server.kill()
        server.wait()
    assert re.search(r"4 requests used [1-9]\d+ prompt and [1-9]\d* completion", result.stderr)
    assert {(row.generator, row.revision) for row in stored()} == {("llm", model)}
