"""Reads the directives in a prompt into steps, one for each answer of the model. README.md describes them."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

DIRECTIVE = re.compile(r"\[(?:(ask|then)(?=\])|(stall|hang|stream|say|tool|call|error|script) )")
ERROR_WORDS = re.compile(r"(\d{3})(?: x(\d+)| (always))?(?: (midstream|cut))?")
BUILT_IN_SCRIPTS = Path(__file__).parent / "scripts"
MAX_SCRIPT_DEPTH = 8


class ScriptError(Exception):
    """A directive cannot be followed."""


class Moment(StrEnum):
    """When and how a request fails."""

    AT_ONCE = "at once"
    MIDSTREAM = "midstream"
    CUT = "cut"


@dataclass(frozen=True)
class Failure:
    status: int
    times: int | None = None
    """None is always."""
    moment: Moment = Moment.AT_ONCE
    fields: dict[str, Any] = field(default_factory=dict)
    """Merged over the API's error object."""
    headers: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Any


@dataclass
class Step:
    stall: float = 0
    stream: float | None = None
    hang: float | None = None
    ask: bool = False
    lines: list[str] = field(default_factory=list)
    exact_text: str | None = None
    failure: Failure | None = None
    command: str | None = None
    """For the CLI's shell tool, whatever that is called."""
    call: ToolCall | None = None


@dataclass(frozen=True)
class Directive:
    name: str
    words: str
    value: Any
    """The JSON after the words, or None."""
    end: int


def read_directive(text: str, opening: re.Match[str]) -> Directive:
    name = opening[1] or opening[2]
    start = opening.end()
    # Only these take JSON, in which a "]" does not end the directive.
    json_openers = {"say": r'(?=")', "call": r'[^\]{"]*(?=[{"])', "error": r"[^\]{]*(?=\{)"}
    if name in json_openers and (words := re.compile(json_openers[name]).match(text, start)):
        try:
            value, end = json.JSONDecoder().raw_decode(text, words.end())
            if not text.startswith("]", end):
                raise ValueError("expected ] after the JSON")
            return Directive(name, words[0].strip(), value, end + 1)
        except ValueError as error:
            # The words of a reply may begin with a quote.
            if name != "say":
                raise ScriptError(f"[{name} {words[0]}...: {error}") from error
    end = text.find("]", start)
    if end < 0:
        raise ScriptError(f"[{name} has no closing ]")
    return Directive(name, text[start:end], None, end + 1)


def read_script(name: str, agent: str) -> str:
    """An absolute path is taken as it is."""
    folders = [Path(os.environ["AGENT_RIG_SCRIPTS"]), BUILT_IN_SCRIPTS / agent]
    for folder in folders:
        if (folder / name).is_file():
            return (folder / name).read_text(encoding="utf-8")
    raise ScriptError(f"no script {name} in {folders[0]} or {folders[1]}")


def scan(text: str, agent: str, depth: int = 0) -> Iterator[Directive]:
    """The directives in order, with each script in its place. Those inside another's JSON are only data."""
    if depth > MAX_SCRIPT_DEPTH:
        raise ScriptError("a script includes itself")
    position = 0
    while opening := DIRECTIVE.search(text, position):
        directive = read_directive(text, opening)
        position = directive.end
        if directive.name == "script":
            yield from scan(read_script(directive.words, agent), agent, depth + 1)
        else:
            yield directive


def seconds(directive: Directive) -> float:
    if not re.fullmatch(r"\d*\.?\d+", directive.words):
        raise ScriptError(f"[{directive.name} {directive.words}] needs a number of seconds")
    return float(directive.words)


def failure(directive: Directive) -> Failure:
    words = ERROR_WORDS.fullmatch(directive.words)
    if not words:
        raise ScriptError(f"[error {directive.words}] is not [error STATUS (xN|always) (midstream|cut) (JSON)]")
    status, times, always, moment = words.groups()
    fields = dict(directive.value or {})
    headers = fields.pop("headers", {})
    return Failure(int(status), None if always else int(times or 2), Moment(moment or Moment.AT_ONCE), fields, headers)


def parse(prompt: str, agent: str) -> list[Step]:
    steps = [Step()]
    for directive in scan(prompt, agent):
        step = steps[-1]
        match directive.name:
            case "stall":
                step.stall = seconds(directive)
            case "stream":
                step.stream = seconds(directive)
            case "hang":
                step.hang = seconds(directive)
            case "ask":
                step.ask = True
            case "say" if directive.value is None:
                step.lines = directive.words.split("|")
            case "say":
                step.exact_text = directive.value
            case "error":
                step.failure = failure(directive)
            case "tool":
                step.command = directive.words
            case "call":
                step.call = ToolCall(directive.words, {} if directive.value is None else directive.value)
        if directive.name in ("tool", "call", "then"):
            steps.append(Step())
    return steps
