"""Wrapped terminals on real PTYs, in a throw-away home."""

import json
import os
import re
import selectors
import signal
import subprocess
import termios
import threading
import time
from pathlib import Path
from typing import Any

from ledger import line_for

KINDS = ("bash", "zsh", "fish", "agent")
PROFILE = Path(__file__).parent.parent / "fake/profile.toml"
# Each terminal has a folder of its own, so the file `notes` tells where a command ran.
NOTE = 'note() { echo "$*" >> notes; echo "got $*"; }\n'
HOME_FILES = {
    ".bashrc": f"PS1='bash$ '\n{NOTE}",
    ".zshrc": f"PS1='zsh%% '\n{NOTE}",
    ".zshenv": "skip_global_compinit=1\n",
    ".config/fish/config.fish": "set fish_greeting\nfunction fish_prompt; echo 'fish> '; end\n"
    'function note; echo "$argv" >> notes; echo "got $argv"; end\n',
    # Without these, fish starts a long job that reads every man page.
    ".local/share/fish/generated_completions/none": "",
    ".cache/fish/generated_completions/none": "",
}
# fish 4 waits for the answers to these.
ANSWERS = {re.compile(rb"\x1b\[0?c"): b"\x1b[?62;22c", re.compile(rb"\x1b\[6n"): b"\x1b[1;1R"}


class Terminal:
    def __init__(self, name: str, kind: str, home: Path, env: dict[str, str]) -> None:
        self.name = name
        self.kind = kind
        self.folder = home / name
        self.folder.mkdir()
        self.master, slave = os.openpty()
        termios.tcsetwinsize(slave, (30, 100))
        shell = "bash" if kind == "agent" else kind
        command = ["setsid", "--ctty", "nexus-shell", "--name", name, "--shell", shell]
        self.proxy = subprocess.Popen(command, stdin=slave, stdout=slave, stderr=slave, cwd=self.folder, env=env)
        os.close(slave)

    def type(self, keys: str) -> None:
        os.write(self.master, keys.encode())

    def words_run(self) -> list[str]:
        log = self.folder / ("prompts" if self.kind == "agent" else "notes")
        lines = log.read_text().splitlines() if log.exists() else []
        return [json.loads(line).removeprefix(line_for("")) for line in lines] if self.kind == "agent" else lines


class Stage:
    def __init__(self, home: Path, build: Path) -> None:
        self.home = home
        self.terminals: list[Terminal] = []
        self.env = {
            "HOME": str(home),
            "NEXUS_RUNTIME_DIR": str(home / "run"),
            "NEXUS_LOG": str(home / "log"),
            "PATH": f"{build}:{build}/examples:/usr/bin:/bin:{os.environ['PATH']}",
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
        }
        for name, text in (HOME_FILES | {".config/nexus/profiles/gizmo.toml": PROFILE.read_text()}).items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text)

    def open(self, count: int) -> None:
        for number in range(count):
            kind = KINDS[number % len(KINDS)]
            self.terminals.append(Terminal(f"{kind}{number}", kind, self.home, self.env))
        threading.Thread(target=self._play_windows, daemon=True).start()
        if restless := self.await_rest():
            raise SystemExit(f"These terminals did not start: {restless}")
        for terminal in self.terminals:
            if terminal.kind == "agent":
                terminal.type("fake agent\r")
        if restless := self.await_rest(agents_run=True):
            raise SystemExit(f"These agents did not start: {restless}")

    def _play_windows(self) -> None:
        with selectors.DefaultSelector() as selector:
            for terminal in self.terminals:
                selector.register(terminal.master, selectors.EVENT_READ)
            while selector.get_map():
                for key, _ in selector.select():
                    try:
                        output = os.read(key.fd, 1 << 16)
                        for query, answer in ANSWERS.items():
                            os.write(key.fd, answer * len(query.findall(output)))
                    except OSError:
                        selector.unregister(key.fd)

    def nexus(self, *args: str) -> str:
        return subprocess.run(["nexus", *args], env=self.env, capture_output=True, text=True).stdout

    def await_rest(self, agents_run: bool = False, patience: float = 90) -> list[str]:
        """Waits until every terminal is ready and holds nothing. Returns those that are not, once nothing moves."""
        before: object = None
        deadline = 0.0
        while True:
            states = {state["name"]: state for state in json.loads(self.nexus("ls", "--json"))}
            restless = [each.name for each in self.terminals if not is_at_rest(each, states.get(each.name), agents_run)]
            now = (restless, [state["queued"] for state in states.values()], [t.words_run() for t in self.terminals])
            # The published state can be from before keys that are still on their way, so rest must be seen twice.
            if now != before:
                before, deadline = now, time.monotonic() + patience
            elif not restless or time.monotonic() > deadline:
                return restless
            time.sleep(0.5)

    def close(self) -> None:
        for terminal in self.terminals:
            terminal.proxy.send_signal(signal.SIGHUP)
            terminal.proxy.send_signal(signal.SIGCONT)
        for terminal in self.terminals:
            terminal.proxy.wait()


def is_at_rest(terminal: Terminal, state: dict[str, Any] | None, agents_run: bool) -> bool:
    kind = "agent" if agents_run and terminal.kind == "agent" else "shell"
    return state is not None and state["ready"] and state["kind"] == kind and not state["queued"]
