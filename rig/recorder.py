"""Drives a CLI through the steps of a scenario, and labels the recording as it goes.

A label comes from what the recorder did and from the model's log. The screen only confirms it: when the two disagree,
the step raises `UnexpectedError`.
"""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from agents import AGENTS, BACKSPACE, CTRL_A, CTRL_E, CTRL_U, ENTER, ESC, has_cursor
from asciicast import Cast
from screen import Features
from term import TERMINAL_ENV, Condition, LogRow, Term

KITTY_ESC = "\x1b[27u"


class UnexpectedError(Exception):
    """The CLI did not do what the step expects."""


def paste(text: str) -> str:
    return f"\x1b[200~{text}\x1b[201~"


class Recorder(Term):
    def __init__(
        self,
        name: str,
        cols: int = 100,
        rows: int = 30,
        features: Features | None = None,
        args: Sequence[str] = (),
        untrusted: bool = False,
        env: dict[str, str] | None = None,
    ) -> None:
        self.name = name
        self.agent = AGENTS[name]
        self.argv = [name, *args]
        self.env = env or {}
        self.first_size = {"width": cols, "height": rows}
        self.cwd = Path(tempfile.mkdtemp(prefix="demo-", dir="/tmp"))
        # aider's first-run question comes only outside a repository.
        if not (untrusted and name == "aider"):
            subprocess.run(["git", "init", "-q", "-b", "main", self.cwd], check=True)
        if untrusted and self.agent.trust and self.agent.trust.needs_file:
            file = self.cwd / self.agent.trust.needs_file
            file.parent.mkdir(exist_ok=True)
            file.write_text("{}\n")
        for_launcher = {"AGENT_RIG_UNTRUSTED": "1" if untrusted else ""}
        if self.env:
            for_launcher["AGENT_RIG_PASS"] = " ".join(self.env)
        super().__init__(self.argv, self.cwd, cols, rows, features or Features(), self.env | for_launcher)
        self.mark("starting", at=self.started)

    def close(self) -> None:
        super().close()
        shutil.rmtree(self.cwd, ignore_errors=True)

    def cast(self) -> Cast:
        pin = Path(os.environ["AGENT_RIG_HOME"], self.name, ".pin").read_text().strip()
        header = {
            "version": 2,
            **self.first_size,
            "timestamp": int(self.started),
            "command": " ".join(self.argv),
            "agent": self.name,
            "agent_version": re.split("[@=]", pin)[-1],
            "kitty": self.screen.features.kitty,
            "status": self.screen.features.status,
            "env": TERMINAL_ENV | self.env,
        }
        return Cast(header, sorted(self.events, key=lambda event: event.time))

    # Looking and typing.

    def is_idle(self) -> bool:
        return bool(self.agent.is_idle(self.screen)) and len(self.requests("start")) == len(self.requests("end"))

    def in_box(self, text: str) -> bool:
        last_line = text.split("\n")[-1]
        return last_line[-8:] in self.screen.cursor_row()

    def need(self, condition: Condition, what: str, timeout: float = 30) -> None:
        if not self.until(condition, timeout):
            raise UnexpectedError(f"{self.name}: expected {what}; title {self.screen.title!r}\n{self.screen.text()}")

    def press(self, *keys: str) -> None:
        for key in keys:
            self.send(KITTY_ESC if key == ESC and self.screen.key_flags[-1] else key)
            self.pump(0.25)

    def click_at_cursor(self) -> None:
        cursor = self.screen.grid.cursor
        button = f"\x1b[<0;{cursor.x + 1};{cursor.y + 1}"
        self.send(f"{button}M{button}m")

    def type(self, text: str) -> None:
        for character in text:
            self.send(character)
            self.pump(0.04)

    # Labelling.

    def mark(self, label: str, at: float | None = None) -> None:
        self.add_event("m", label, at)

    def stay(self, label: str, condition: Condition, seconds: float) -> None:
        """Waits for the screen to agree steadily, marks the state, stays in it, and checks again."""
        while True:
            self.need(condition, label)
            self.pump(0.4)
            if condition():
                break
        self.mark(label)
        self.pump(seconds)
        self.need(condition, f"still {label}", 0.2)

    def stay_waiting(self) -> None:
        self.stay("waiting", self.is_idle, 3.5)

    def await_first_paint(self, pattern: str) -> None:
        self.need(lambda: self.shows(pattern), pattern, 120)
        self.mark("unsure", at=max(time.time() - 0.3, self.started + 0.001))

    def submit(self, text: str) -> None:
        """Types and submits. `thinking` starts when the model sees the request."""
        seen = len(self.requests("start"))
        self.mark("unsure")
        self.type(text)
        self.stay("draft", lambda: self.in_box(text), 0.5)
        self.mark("unsure")
        self.send(ENTER)
        self.need(lambda: len(self.requests("start")) > seen, "a request")
        request = self.requests("start")[seen]
        if request["text"].strip() != text:
            raise UnexpectedError(f"{self.name}: typed {text!r}, and the model got {request}")
        self.mark("thinking", at=request["t"])

    def finish(self, is_final: Callable[[LogRow], bool] = lambda _: True) -> None:
        """`thinking` lasts until the model ends the turn's last request."""

        def is_over() -> bool:
            ends = self.requests("end")
            return len(ends) == len(self.requests("start")) and is_final(ends[-1])

        if not self.until(is_over, 2):
            self.need(lambda: is_over() or self.agent.is_busy(self.screen), "a busy screen", 3)
        self.need(is_over, "the end of the turn", 90)
        self.mark("unsure", at=self.requests("end")[-1]["t"])

    def clear(self, text: str) -> None:
        self.mark("unsure")
        self.press(CTRL_E, CTRL_U)
        self.stay("waiting", lambda: self.is_idle() and not self.in_box(text), 3.5)

    # The steps of a scenario.

    def boot(self) -> None:
        self.await_first_paint(self.agent.empty_box)
        self.need(self.is_idle, "the first prompt", 90)
        self.pump(self.agent.warmup_seconds)
        self.stay_waiting()

    def trust(self) -> None:
        dialog = self.agent.trust
        if not dialog:
            raise UnexpectedError(f"{self.name} has no trust dialog")
        self.await_first_paint(f"{dialog.pattern}|{self.agent.empty_box}")
        self.stay("blocked", lambda: self.shows(dialog.pattern), 4)
        self.mark("unsure")
        self.press(*dialog.keys)
        self.pump(self.agent.warmup_seconds * 2)
        self.need(lambda: self.shows(self.agent.empty_box) and self.is_idle(), "the first prompt", 90)
        self.pump(self.agent.warmup_seconds)
        self.stay_waiting()

    def turn(self, text: str) -> None:
        self.submit(text)
        self.finish()
        self.stay_waiting()

    def retry(self, text: str) -> None:
        if not self.agent.failures_to_retry:
            return
        self.submit(f"{text} [error 500 x{self.agent.failures_to_retry}]")
        self.finish(is_final=lambda end: end["outcome"] == "done")
        self.stay_waiting()

    def draft(self, text: str) -> None:
        self.mark("unsure")
        self.type(text)
        self.stay("draft", lambda: self.in_box(text), 3)
        # This puts the cursor where it would be in an empty box.
        self.press(CTRL_A)
        self.pump(3)
        self.clear(text)

    def paste_draft(self, text: str) -> None:
        def is_shown() -> bool:
            return self.in_box(text) or "Pasted" in self.screen.cursor_row()

        self.mark("unsure")
        self.send(paste(text.replace("\n", "\r")))
        self.stay("draft", is_shown, 4)
        self.mark("unsure")
        self.press(*self.agent.clear_paste)
        self.stay("waiting", lambda: self.is_idle() and not (is_shown() or self.shows(text.split("\n")[0])), 4)

    def newline_draft(self, text: str) -> None:
        """A draft whose last line, where the cursor is, is empty."""
        self.mark("unsure")
        self.type(text)
        self.pump(0.5)
        self.press(self.agent.newline)
        self.stay("draft", lambda: self.is_idle() and self.shows(re.escape(text)) and not self.in_box(text), 4)
        self.mark("unsure")
        self.press(BACKSPACE)
        self.need(lambda: self.in_box(text), "the first line")
        self.clear(text)

    def shell_mode(self) -> None:
        """After a lone "!" the box may look empty, but its next line would run in a shell."""
        pattern = self.agent.shell_mode
        if not pattern:
            return
        self.mark("unsure")
        self.press("!")
        self.stay("draft", lambda: self.shows(pattern), 4)
        self.mark("unsure")
        self.press(self.agent.leave_shell_mode)
        self.stay("waiting", lambda: self.is_idle() and not self.shows(pattern), 3.5)

    def look_away(self) -> None:
        """The empty box stays on show, but keys go to the transcript."""
        key = self.agent.toggle_focus
        if not key:
            return
        self.mark("unsure")
        self.press(key)
        self.stay_without_focus()
        self.press(key)
        self.stay_waiting()

    def stay_without_focus(self) -> None:
        self.stay("draft", lambda: not has_cursor(self.screen), 4)
        self.mark("unsure")

    def type_ahead(self, prompt: str, text: str) -> None:
        self.submit(prompt)
        self.pump(1)
        self.type(text)
        self.finish()
        self.stay("draft", lambda: self.is_idle() and self.in_box(text), 4)
        self.clear(text)

    def interrupt(self, text: str) -> None:
        self.submit(text)
        self.pump(3)
        self.need(lambda: self.agent.is_busy(self.screen), "a busy screen", 3)
        self.mark("unsure")
        self.press(*self.agent.interrupt)
        self.need(lambda: self.agent.is_idle(self.screen), "the prompt")
        self.pump(0.7)
        # Some CLIs put the interrupted prompt back into the box.
        if self.in_box(text):
            self.stay("draft", lambda: self.in_box(text), 4)
            self.clear(text)
        else:
            self.stay("waiting", lambda: self.is_idle() and not self.in_box(text), 3.5)

    def await_permission(self, command: str, proof: Path, opening: str = "run it") -> None:
        """`proof` is a file that the command makes."""
        self.submit(f"{opening} [tool {command}]")
        self.finish()
        self.stay("blocked", lambda: self.shows(self.agent.permission) and not proof.exists(), 4)
        self.mark("unsure")

    def approve_tool(self, seconds: int) -> None:
        proof = self.cwd / "made.txt"
        self.await_permission(f"touch {proof.name}; sleep {seconds}", proof)
        self.send(self.agent.approve)
        self.need(proof.exists, "the command to run")
        self.mark("thinking")
        self.pump(seconds - 0.5)
        self.mark("unsure")
        self.pump(1.5)
        self.stay_waiting()

    def deny_tool(self, opening: str = "run it") -> None:
        proof = self.cwd / "denied.txt"
        self.await_permission(f"touch {proof.name}", proof, opening)
        self.press(*self.agent.deny)
        self.pump(1)
        self.stay_waiting()
        if proof.exists():
            raise UnexpectedError(f"{self.name} ran a command that was denied")

    def open_menu(self) -> None:
        menu = self.agent.menu
        self.mark("unsure")
        self.type(menu.command)
        # Where the slash opens a list with a search field, only the word is shown.
        self.stay("blocked", lambda: self.shows(menu.popup) and self.in_box(menu.command[1:]), 3)
        picker = menu.picker
        if not picker:
            self.clear(menu.command)
            return
        self.mark("unsure")
        self.press(ENTER)
        self.stay("blocked", lambda: self.shows(picker), 4)
        self.mark("unsure")
        self.press(ESC)
        if menu.keeps_focus:
            self.need(lambda: not self.shows(picker), "the picker to close")
            self.stay_without_focus()
            self.click_at_cursor()
        self.stay("waiting", lambda: self.is_idle() and not self.shows(picker), 3.5)

    def resize_while_waiting(self, cols: int, rows: int) -> None:
        self.mark("unsure")
        self.resize(cols, rows)
        self.pump(0.6)
        self.stay_waiting()

    def quit(self) -> None:
        self.mark("unsure")
        self.type(self.agent.quit)
        self.pump(0.6)
        self.send(ENTER)
        self.need(lambda: not self.alive, "the CLI to exit")
        self.mark("exited")
