"""The wire formats of the four model APIs."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from conversation import Json, Tool


@dataclass(frozen=True)
class Call:
    tool: Tool
    arguments: Any


class Api(ABC):
    """Words the answer to one request."""

    name: str
    path_ending: str

    def __init__(self, number: int, model: str) -> None:
        self.number = number
        self.model = model

    @abstractmethod
    def whole(self, text: str, call: Call | None) -> Json:
        """The answer to a request that does not stream."""

    @abstractmethod
    def begin(self, chunks: Iterable[str]) -> Iterator[Json]:
        """The events up to the last chunk of text."""

    @abstractmethod
    def finish(self, text: str, call: Call | None) -> Iterator[Json | str]:
        """The events that follow the text in a good answer."""

    def error_event(self, error: Json) -> Json:
        return {"error": error}

    def frame(self, event: Json | str) -> str:
        """One server-sent event."""
        if isinstance(event, str):
            return f"data: {event}\n\n"
        name = f"event: {event['type']}\n" if "type" in event else ""
        return f"{name}data: {json.dumps(event)}\n\n"


class Anthropic(Api):
    name = "anthropic"
    path_ending = "messages"

    def message(self, content: list[Json], output_tokens: int) -> Json:
        return {
            "id": f"msg_{self.number}",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": content,
            "usage": {"input_tokens": 10, "output_tokens": output_tokens},
        }

    def tool_use(self, call: Call) -> Json:
        return {"type": "tool_use", "id": f"toolu_{self.number}", "name": call.tool.name, "input": call.arguments}

    def whole(self, text: str, call: Call | None) -> Json:
        content: list[Json] = [{"type": "text", "text": text}] if text else []
        if call:
            content.append(self.tool_use(call))
        return self.message(content, output_tokens=10) | {"stop_reason": "tool_use" if call else "end_turn"}

    def begin(self, chunks: Iterable[str]) -> Iterator[Json]:
        yield {"type": "message_start", "message": self.message([], output_tokens=1)}
        for position, chunk in enumerate(chunks):
            if position == 0:
                yield {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}
            yield {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": chunk}}

    def finish(self, text: str, call: Call | None) -> Iterator[Json]:
        if text:
            yield {"type": "content_block_stop", "index": 0}
        if call:
            index = 1 if text else 0
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
            yield {"type": "content_block_start", "index": index, "content_block": self.tool_use(call) | {"input": {}}}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        stop_reason = "tool_use" if call else "end_turn"
        yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 10}}
        yield {"type": "message_stop"}

    def error_event(self, error: Json) -> Json:
        return {"type": "error", "error": error}


class Responses(Api):
    name = "responses"
    path_ending = "responses"

    def message(self, content: list[Json]) -> Json:
        return {"type": "message", "id": f"msg_{self.number}", "role": "assistant", "content": content}

    def call_item(self, call: Call) -> Json:
        item = {"id": f"fc_{self.number}", "call_id": f"call_{self.number}", "name": call.tool.name}
        if call.tool.namespace:
            item["namespace"] = call.tool.namespace
        if call.tool.takes_text:
            return item | {"type": "custom_tool_call", "input": call.arguments}
        return item | {"type": "function_call", "arguments": json.dumps(call.arguments)}

    def whole(self, text: str, call: Call | None) -> Json:
        output = [self.message([{"type": "output_text", "text": text}])] if text else []
        if call:
            output.append(self.call_item(call))
        usage = {"input_tokens": 10, "output_tokens": 10, "total_tokens": 20}
        return {"id": f"resp_{self.number}", "status": "completed", "output": output, "usage": usage}

    def begin(self, chunks: Iterable[str]) -> Iterator[Json]:
        yield {"type": "response.created", "response": {"id": f"resp_{self.number}", "model": self.model}}
        place = {"item_id": f"msg_{self.number}", "output_index": 0, "content_index": 0}
        for position, chunk in enumerate(chunks):
            if position == 0:
                yield {"type": "response.output_item.added", "output_index": 0, "item": self.message([])}
            yield {"type": "response.output_text.delta", **place, "delta": chunk}

    def finish(self, text: str, call: Call | None) -> Iterator[Json]:
        response = self.whole(text, call)
        for index, item in enumerate(response["output"]):
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
        yield {"type": "response.completed", "response": response}

    def error_event(self, error: Json) -> Json:
        # Here the code is a word, not the status.
        code = error["code"] if isinstance(error.get("code"), str) else error.get("type")
        response = {"id": f"resp_{self.number}", "status": "failed", "error": error | {"code": code}}
        return {"type": "response.failed", "response": response}


class Chat(Api):
    name = "chat"
    path_ending = "completions"

    def envelope(self, kind: str, choice: Json) -> Json:
        return {
            "id": f"chat_{self.number}",
            "object": kind,
            "created": int(time.time()),
            "model": self.model,
            "choices": [{"index": 0, **choice}],
        }

    def event(self, delta: Json, finish_reason: str | None = None) -> Json:
        return self.envelope("chat.completion.chunk", {"delta": delta, "finish_reason": finish_reason})

    def tool_calls(self, call: Call) -> list[Json]:
        function = {"name": call.tool.name, "arguments": json.dumps(call.arguments)}
        return [{"index": 0, "id": f"call_{self.number}", "type": "function", "function": function}]

    def usage(self) -> Json:
        return {"usage": {"prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 20}}

    def whole(self, text: str, call: Call | None) -> Json:
        message: Json = {"role": "assistant", "content": text}
        if call:
            message["tool_calls"] = self.tool_calls(call)
        choice = {"message": message, "finish_reason": "tool_calls" if call else "stop"}
        return self.envelope("chat.completion", choice) | self.usage()

    def begin(self, chunks: Iterable[str]) -> Iterator[Json]:
        for chunk in chunks:
            yield self.event({"role": "assistant", "content": chunk})

    def finish(self, text: str, call: Call | None) -> Iterator[Json | str]:
        if call:
            yield self.event({"role": "assistant", "tool_calls": self.tool_calls(call)})
        yield self.event({}, "tool_calls" if call else "stop") | self.usage()
        yield "[DONE]"


class Gemini(Api):
    name = "gemini"
    # Both generateContent and streamGenerateContent.
    path_ending = "enerateContent"

    def event(self, parts: list[Json], **ending: str) -> Json:
        return {
            "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, **ending}],
            "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 10, "totalTokenCount": 20},
        }

    def whole(self, text: str, call: Call | None) -> Json:
        parts: list[Json] = [{"text": text}] if text or not call else []
        if call:
            parts.append({"functionCall": {"name": call.tool.name, "args": call.arguments}})
        return self.event(parts, finishReason="STOP")

    def begin(self, chunks: Iterable[str]) -> Iterator[Json]:
        for chunk in chunks:
            yield self.event([{"text": chunk}])

    def finish(self, text: str, call: Call | None) -> Iterator[Json]:
        yield self.whole("", call)


def for_path(path: str) -> type[Api] | None:
    apis: list[type[Api]] = [Anthropic, Responses, Chat, Gemini]
    return next((api for api in apis if path.endswith(api.path_ending)), None)
