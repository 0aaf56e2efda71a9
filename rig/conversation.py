"""Reads a request in any of the four APIs: what the user last said, and how far the model has got with it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby
from typing import Any

Json = dict[str, Any]

# Blocks that a CLI adds next to the user's own words.
INJECTED = (
    "<system-reminder>",
    "<system_reminder>",
    "<environment_context>",
    "<session_context>",
    "<turn_aborted>",
    "<local-command-",
    "<command-name>",
    "[Request interrupted by user",
    "Base directory for this skill:",
    "<skill>",
    "<file_content ",
)
# What a CLI says in the user's role when work in the background ends.
NOTICES = ("<task-notification>", "<subagent_notification>")
# Some CLIs put these in the same block as the user's words.
ADDITIONS = re.compile(r"\A<(current_datetime|mode_notice)>[^<]*</\1>\n\n?|\n+<tagged_files>[^<]*</tagged_files>")
# Gemini CLI appends the contents of @-mentioned files after this block.
ATTACHMENTS = "--- Content from referenced"


class Source(Enum):
    USER = auto()
    MODEL = auto()
    TOOL = auto()
    NOTICE = auto()


@dataclass(frozen=True)
class Block:
    source: Source
    text: str = ""


@dataclass(frozen=True)
class Tool:
    name: str
    namespace: str | None
    takes_text: bool
    """Its input is free text, not JSON."""


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def user_blocks(content: str | list[Json]) -> Iterator[Block]:
    parts: list[Json] = [{"text": content}] if isinstance(content, str) else content
    for part in parts:
        if part.get("type") == "tool_result" or "functionResponse" in part:
            yield Block(Source.TOOL, as_text(part.get("content") or part.get("functionResponse")))
        elif "text" in part:
            text = ADDITIONS.sub("", part["text"])
            opening = text.lstrip()
            if opening.startswith(ATTACHMENTS):
                return
            if opening.startswith(NOTICES):
                yield Block(Source.NOTICE, text)
            elif not opening.startswith(INJECTED):
                yield Block(Source.USER, text)


def blocks_of(message: Json) -> Iterator[Block]:
    role, kind = message.get("role"), message.get("type", "")
    if role in ("assistant", "model") or kind.endswith("_call"):
        yield Block(Source.MODEL)
    elif role == "tool" or kind.endswith("_call_output"):
        yield Block(Source.TOOL, as_text(message.get("content") or message.get("output")))
    elif role == "user":
        yield from user_blocks(message.get("content") or message.get("parts") or [])


def tools_in(declarations: list[Json], namespace: str | None = None) -> Iterator[Tool]:
    for declaration in declarations:
        name = declaration.get("name") or declaration.get("function", {}).get("name")
        if group := declaration.get("functionDeclarations") or declaration.get("tools"):
            yield from tools_in(group, namespace=name)
        elif name:
            yield Tool(name, namespace, takes_text=declaration.get("type") == "custom")


def texts(blocks: list[Block], source: Source) -> list[str]:
    return [block.text for block in blocks if block.source is source]


class Conversation:
    def __init__(self, body: Json) -> None:
        messages = body.get("messages") or body.get("input") or body.get("contents") or []
        self.blocks = [block for message in messages for block in blocks_of(message)]
        self.tools = {tool.name: tool for tool in tools_in(body.get("tools") or [])}

    def after_last(self, source: Source) -> list[Block]:
        positions = [position for position, block in enumerate(self.blocks) if block.source is source]
        return self.blocks[positions[-1] + 1 :] if positions else self.blocks

    def all_from(self, source: Source) -> list[str]:
        return texts(self.blocks, source)

    def new_from(self, source: Source) -> list[str]:
        """What has come since the model last spoke."""
        return texts(self.after_last(Source.MODEL), source)

    def prompt(self) -> str:
        said = self.all_from(Source.USER)
        return said[-1] if said else ""

    def answers_to_prompt(self) -> int:
        """One answer may be several blocks in a row, such as text and a call."""
        runs = groupby(self.after_last(Source.USER), key=lambda block: block.source)
        return sum(source is Source.MODEL for source, _ in runs)
