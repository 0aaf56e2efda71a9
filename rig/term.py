"""A small terminal for driving a CLI: a PTY, a screen, and a record of all that passes."""

import codecs
import contextlib
import json
import os
import pty
import re
import select
import signal
import termios
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from asciicast import Event
from screen import Features, Screen

TERMINAL_ENV = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}

Condition = Callable[[], object]
LogRow = dict[str, Any]


class Term:
    def __init__(
        self, argv: list[str], cwd: Path, cols: int, rows: int, features: Features, env: dict[str, str]
    ) -> None:
        self.screen = Screen(cols, rows, features, reply=self.send)
        self.events: list[Event] = []
        self.started = time.time()
        self.alive = True
        self.unsent = b""
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            os.chdir(cwd)
            # These may have been inherited as ignored.
            for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE):
                signal.signal(number, signal.SIG_DFL)
            termios.tcsetwinsize(0, (rows, cols))
            os.execvpe(argv[0], argv, os.environ | TERMINAL_ENV | env)
        os.set_blocking(self.fd, False)
        os.set_inheritable(self.fd, False)

    def add_event(self, kind: str, data: str, at: float | None = None) -> None:
        self.events.append(Event(round((at or time.time()) - self.started, 4), kind, data))

    def quiet_for(self) -> float:
        return time.time() - self.started - self.events[-1].time

    def send(self, text: str) -> None:
        """One write. What the PTY does not take at once follows as soon as there is room."""
        self.add_event("i", text)
        self.unsent += text.encode()
        self.flush()

    def flush(self) -> None:
        with contextlib.suppress(OSError):
            written = os.write(self.fd, self.unsent)
            self.unsent = self.unsent[written:]

    def resize(self, cols: int, rows: int) -> None:
        self.add_event("r", f"{cols}x{rows}")
        self.screen.resize(cols, rows)
        termios.tcsetwinsize(self.fd, (rows, cols))

    def pump(self, seconds: float) -> None:
        """Moves bytes both ways for this long."""
        end = time.time() + seconds
        while self.alive and (left := end - time.time()) > 0:
            readable, writable, _ = select.select([self.fd], [self.fd] if self.unsent else [], [], left)
            if writable:
                self.flush()
            if readable:
                self.read()

    def read(self) -> None:
        try:
            text = self.decoder.decode(os.read(self.fd, 65536))
        except BlockingIOError:
            return
        except OSError:
            self.alive = False
            return
        self.add_event("o", text)
        self.screen.feed(text)

    def until(self, condition: Condition, timeout: float) -> bool:
        end = time.time() + timeout
        while not condition():
            if not self.alive or time.time() >= end:
                return False
            self.pump(0.05)
        return True

    def shows(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.screen.text(), re.MULTILINE))

    def requests(self, event: str) -> list[LogRow]:
        """This launch's `start` or `end` rows in the model's log, without side requests."""
        with open(os.environ["AGENT_RIG_LOG"], encoding="utf-8") as log:
            rows = [json.loads(line) for line in log if line.endswith("\n")]
        own = [row for row in rows if row["launch"] == str(self.pid)]
        return [row for row in own if row["event"] == event and row["kind"] != "side"]

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        os.close(self.fd)
        os.waitpid(self.pid, 0)
