#!/usr/bin/env python3
"""The scripted model, served on loopback. README.md describes its directives and its log.

Usage: mock_model.py LOG PORT_FILE

URLs start with /AGENT/LAUNCH_ID/, so that the log can tell several CLIs apart.
"""

import itertools
import json
import os
import select
import sys
import threading
import time
from collections.abc import Hashable, Iterable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import answers
import apis
from answers import Answer, Request
from apis import Api
from conversation import Json, Source
from directives import Failure, Moment, ScriptError, Step


class Model(ThreadingHTTPServer):
    def __init__(self, log_path: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.log_path = log_path
        self.log_lock = threading.Lock()
        self.request_numbers = itertools.count(1)
        self.failures_so_far: dict[Hashable, int] = {}
        self.known_prompts: set[str] = set()

    def log(self, row: Json) -> None:
        with self.log_lock, self.log_path.open("a", encoding="utf-8") as log:
            log.write(json.dumps({"t": time.time(), **row}, ensure_ascii=False) + "\n")

    def prompts_before(self, request: Request) -> int:
        """Only text that once came as a prompt counts, because CLIs put their own examples in the user's role too."""
        earlier = request.conversation.all_from(Source.USER)[:-1]
        return sum(text.strip() in self.known_prompts for text in earlier)


def error_object(failure: Failure) -> Json:
    stock = {"type": "api_error", "code": failure.status, "message": "Scripted failure"}
    merged = stock | answers.fill_in(failure.fields, results=[])
    return {name: value for name, value in merged.items() if value is not None}


class Handler(BaseHTTPRequestHandler):
    server: Model

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_GET(self) -> None:
        self.send_json(404, {"error": {"message": "not mocked"}})

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        _, agent, launch, path = (self.path.split("?")[0] + "//").split("/", 3)
        path = path.rstrip("/")
        if path.endswith(("count_tokens", "countTokens")):
            self.send_json(200, {"input_tokens": 10, "totalTokens": 10})
        elif api := apis.for_path(path):
            request = Request(agent, launch, self.headers, body)
            streams = bool(body.get("stream")) or "streamGenerate" in path
            self.serve(request, api(next(self.server.request_numbers), body.get("model", "")), streams)
        else:
            self.do_GET()

    def serve(self, request: Request, api: Api, streams: bool) -> None:
        model, conversation = self.server, request.conversation
        if folder := os.environ.get("AGENT_RIG_DUMP"):
            dump = {"headers": dict(self.headers), **request.body}
            Path(folder, f"{request.launch}-{api.number}.json").write_text(json.dumps(dump, indent=1))

        kind = request.kind()
        prompts_before = model.prompts_before(request)
        if kind == "prompt":
            model.known_prompts.add(conversation.prompt().strip())
        # A retry is a request for the same step of the same prompt, at the same place in the conversation.
        place = (request.launch, kind, prompts_before, conversation.prompt(), conversation.answers_to_prompt())
        failed_before = model.failures_so_far.pop(place, 0)

        tag = {
            "id": api.number,
            "agent": request.agent,
            "launch": request.launch,
            "kind": "retry" if failed_before else kind,
            "subagent": request.is_subagent,
        }
        said = conversation.new_from(Source.USER)
        details = {
            "api": api.name,
            "text": said[-1] if said else "",
            "earlier": said[:-1],
            "results": conversation.new_from(Source.TOOL),
            "session": request.session,
            "prompts_before": prompts_before,
        }
        model.log({"event": "start", **tag, **details})

        try:
            answer = answers.decide(request)
        except ScriptError as error:
            answer = Answer(Step(failure=Failure(400, fields={"message": f"bad directive: {error}"})))
        step = answer.step
        try:
            self.pause(step.stall)
            if step.failure and (step.failure.times is None or failed_before < step.failure.times):
                model.failures_so_far[place] = failed_before + 1
                self.fail(api, answer, step.failure, streams)
                outcome = "error"
            else:
                self.succeed(api, answer, streams)
                outcome = "tool" if step.call or step.command else "done"
        except OSError:
            outcome = "aborted"
        model.log({"event": "end", **tag, "outcome": outcome})

    def succeed(self, api: Api, answer: Answer, streams: bool) -> None:
        chunks = answer.chunks(self.pause)
        if not streams:
            self.send_json(200, api.whole("".join(chunks), answer.call))
            return
        sent: list[str] = []

        def keeping_a_copy() -> Iterator[str]:
            for chunk in chunks:
                sent.append(chunk)
                yield chunk

        self.send_head(200, {"Content-Type": "text/event-stream"})
        self.send_events(api, api.begin(keeping_a_copy()))
        self.send_events(api, api.finish("".join(sent), answer.call))

    def fail(self, api: Api, answer: Answer, failure: Failure, streams: bool) -> None:
        headers = answers.fill_in(failure.headers, results=[])
        if failure.moment is Moment.AT_ONCE or not streams:
            self.send_json(failure.status, {"type": "error", "error": error_object(failure)}, headers)
            return
        if failure.moment is Moment.CUT:
            # With no length promised, a closed connection would be a proper end of the body.
            headers["Content-Length"] = 1 << 30
        self.send_head(200, {"Content-Type": "text/event-stream", **headers})
        self.send_events(api, api.begin(answer.chunks(self.pause)))
        if failure.moment is Moment.MIDSTREAM:
            self.send_events(api, [api.error_event(error_object(failure))])

    def pause(self, seconds: float) -> None:
        """Sleeps, but notices at once when the CLI hangs up."""
        readable, _, _ = select.select([self.connection], [], [], seconds)
        if readable:
            raise ConnectionError

    def send_head(self, status: int, headers: Json) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def send_json(self, status: int, value: Json, headers: Json | None = None) -> None:
        data = json.dumps(value).encode()
        self.send_head(status, {"Content-Type": "application/json", "Content-Length": len(data), **(headers or {})})
        self.wfile.write(data)

    def send_events(self, api: Api, events: Iterable[Json | str]) -> None:
        for event in events:
            self.wfile.write(api.frame(event).encode())


def main() -> None:
    log_path, port_file = map(Path, sys.argv[1:])
    model = Model(log_path)
    port_file.write_text(f"{model.server_port}\n")
    model.serve_forever()


if __name__ == "__main__":
    main()
