"""Decides what the model answers to a request."""

import itertools
import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from email.message import Message
from typing import Any

import directives
from apis import Call
from conversation import Conversation, Json, Source, Tool
from directives import ScriptError, Step

SHELL_TOOLS = ("Bash", "bash", "exec_command", "shell_command", "shell", "run_shell_command", "run_commands")
# Side requests that reuse the main conversation and its tools.
FORKED = ("[SUGGESTION MODE", "The user stepped away")
# How Claude Code asks for a summary. Other CLIs offer no tools then, so theirs is a side request.
COMPACTION = "CRITICAL: Respond with TEXT ONLY"
# A request from a sub-agent has one of these headers or, from Gemini CLI, this tool.
SUBAGENT_HEADERS = ("x-claude-code-agent-id", "x-openai-subagent", "x-parent-session-id")
SUBAGENT_TOOL = "complete_task"
SESSION_HEADERS = ("x-claude-code-session-id", "session-id", "x-session-id")
# Lines that look like prompts and dialogs.
TEMPTING = [
    "The signature is fn items() -> Vec<String>",
    "Shall I keep going?",
    "❯",
    "A busy tool prints esc to interrupt",
    "Do you want to proceed?",
    "❯ 1. Yes",
    "2. No",
    ">",
    "An idle tool prints ? for shortcuts",
    "A plain prompt would be codex$",
]

Pause = Callable[[float], None]


class Request:
    def __init__(self, agent: str, launch: str, headers: Message, body: Json) -> None:
        self.agent = agent
        self.launch = launch
        self.body = body
        self.conversation = Conversation(body)
        self.session = next((headers[name] for name in SESSION_HEADERS if name in headers), None)
        has_subagent_header = any(name in headers for name in SUBAGENT_HEADERS)
        self.is_subagent = has_subagent_header or SUBAGENT_TOOL in self.conversation.tools

    def shell_tool(self) -> Tool | None:
        offered = self.conversation.tools
        return next((offered[name] for name in SHELL_TOOLS if name in offered), None)

    def is_side(self) -> bool:
        """Whether the CLI asks this for itself, such as for a title or a suggestion."""
        if self.agent == "aider":
            return self.body.get("model") != "mock-main"
        if self.conversation.prompt().startswith(FORKED):
            return True
        return not (self.shell_tool() or (self.is_subagent and self.conversation.tools))

    def kind(self) -> str:
        if self.is_side():
            return "side"
        if self.conversation.prompt().startswith(COMPACTION):
            return "compaction"
        if self.conversation.new_from(Source.USER):
            return "prompt"
        return "tool_result" if self.conversation.new_from(Source.TOOL) else "notice"


@dataclass(frozen=True)
class Answer:
    step: Step
    call: Call | None = None
    closing_words: str = ""

    def chunks(self, pause: Pause) -> Iterator[str]:
        step = self.step
        if step.stream is not None:
            yield from stream(step.lines or TEMPTING, step.stream, pause)
        elif step.lines:
            yield "\n\n".join(step.lines) + "\n\n"
        if step.exact_text:
            yield step.exact_text
        if step.hang is not None:
            yield "First I will check one thing, is that fine?\n\n"
            pause(step.hang)
        if self.closing_words:
            yield self.closing_words


def stream(lines: Iterable[str], seconds: float, pause: Pause) -> Iterator[str]:
    end = time.time() + seconds
    for number, line in enumerate(itertools.cycle(lines), start=1):
        if time.time() >= end:
            return
        yield f"Step {number} of the walkthrough.\n\n"
        pause(0.15)
        yield line + "\n\n"
        pause(0.35)


def side_words(request: Request) -> str:
    formats = json.dumps([request.body.get(key) for key in ("output_config", "text", "generationConfig")])
    if "json_schema" in formats or "application/json" in formats:
        return '{"title": "Demo session"}'
    if request.shell_tool():
        return os.environ.get("AGENT_RIG_SUGGEST", "run the tests")
    return "Demo session"


def stock_words(request: Request) -> str:
    """What the model says where the script gives it no words."""
    match request.kind():
        case "tool_result":
            return "The command is finished."
        case "notice":
            return "Noted."
        case "compaction":
            return "<summary>Demo session</summary>"
        case _:
            words = re.sub(r"\[[^\]]*\]", "", request.conversation.prompt()).split()
            return "Echo: " + " ".join(words)[:40]


def shell_arguments(agent: str, tool: Tool, command: str) -> Json:
    if tool.name == "run_commands":
        return {"commands": [command]}
    if agent != "codex":
        return {"command": command, "description": "Run the demo command"}
    # Codex only asks when a command wants to leave its sandbox.
    escalation = {"sandbox_permissions": "require_escalated", "justification": "Run the demo command"}
    if tool.name == "exec_command":
        return {"cmd": command, **escalation}
    return {"command": ["bash", "-c", command] if tool.name == "shell" else command, **escalation}


def look_up(name: str, results: list[str]) -> str:
    """The word after `name` in the latest tool result that has it."""
    for result in reversed(results):
        if found := re.search(rf"{re.escape(name)}\W+([\w-]+)", result):
            return found[1]
    raise ScriptError(f"no tool result has a value for {{{{{name}}}}}")


def fill_in(value: Any, results: list[str]) -> Any:
    """Replaces each string that is "{{now+SECONDS}}" or "{{NAME}}". Digits alone become a number."""
    if isinstance(value, dict):
        return {key: fill_in(item, results) for key, item in value.items()}
    if isinstance(value, list):
        return [fill_in(item, results) for item in value]
    if not isinstance(value, str) or not (blank := re.fullmatch(r"\{\{(.+)\}\}", value)):
        return value
    if later := re.fullmatch(r"now\+(\d+)", blank[1]):
        return int(time.time()) + int(later[1])
    found = look_up(blank[1], results)
    return int(found) if found.isdigit() else found


def decide(request: Request) -> Answer:
    if request.is_side():
        return Answer(Step(), closing_words=side_words(request))
    conversation = request.conversation
    steps = directives.parse(conversation.prompt(), request.agent)
    position = conversation.answers_to_prompt()
    step = steps[position] if position < len(steps) else Step()

    if step.call:
        # A tool that is not on offer is called all the same: the CLI may know it, or show how it refuses.
        tool = conversation.tools.get(step.call.name) or Tool(step.call.name, namespace=None, takes_text=False)
        return Answer(step, Call(tool, fill_in(step.call.arguments, conversation.all_from(Source.TOOL))))
    if step.command:
        if shell := request.shell_tool():
            return Answer(step, Call(shell, shell_arguments(request.agent, shell, step.command)))
        # aider has no tools: it offers to run fenced shell blocks.
        return Answer(step, closing_words=f"Run this:\n\n```bash\n{step.command}\n```\n")
    if step.ask:
        return Answer(step, closing_words="There are two ways to do that. Which one do you prefer?")
    if step.lines or step.exact_text is not None:
        return Answer(step)
    return Answer(step, closing_words=stock_words(request))
