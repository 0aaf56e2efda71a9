"""A wrapper around a shell, on a PTY whose outer terminal this program plays. For pty_bench.py."""

import contextlib
import os
import re
import select
import shutil
import signal
import sys
import tempfile
import termios
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

ROWS, COLS = 40, 120
TIMEOUT_S = 120

# Each prompt shows one rare character that differs from those still on screen, so it can be
# spotted in the byte stream even when a multiplexer sends only the cells that changed.
MARKS = [chr(0x1401 + i).encode() for i in range(200)]
ANY_MARK = re.compile(b"|".join(MARKS))
MARK_WORDS = b" ".join(MARKS).decode()
DOTFILES = {
    ".bashrc": f"""MARKS=({MARK_WORDS})
PS1='${{MARKS[\\#%{len(MARKS)}]}}\\$ '
echo $$ >>~/shell.pids
[[ -z $BASH_HOOKS ]] || . "$BASH_HOOKS"
""",
    ".bash_profile": ". ~/.bashrc\n",
    ".zshrc": f"""MARKS=({MARK_WORDS})
setopt prompt_subst
PS1='${{MARKS[HISTCMD%{len(MARKS)}+1]}}%% '
echo $$ >>~/shell.pids
""",
    ".config/fish/config.fish": f"""set MARKS {MARK_WORDS}
set fish_greeting
function fish_prompt; echo -n $MARKS[(math $status_generation % {len(MARKS)} + 1)]'> '; end
echo $fish_pid >>~/shell.pids
""",
    # Without these folders, fish reads every man page in the background.
    ".local/share/fish/generated_completions/none": "",
    ".cache/fish/generated_completions/none": "",
    ".tmux.conf": "set -g status off\n",
    ".screenrc": "startup_message off\naltscreen on\n",
}
REPLIES = [
    (re.compile(query), reply)
    for query, reply in {
        rb"\x1b\[0?c": b"\x1b[?62;22c",
        rb"\x1b\[>0?c": b"\x1b[>1;10;0c",
        rb"\x1b\[>0?q": b"\x1bP>|pty_bench\x1b\\\\",
        rb"\x1b\[5n": b"\x1b[0n",
        rb"\x1b\[6n": b"\x1b[1;1R",
        rb"\x1b\[14t": b"\x1b[4;%d;%dt" % (ROWS * 16, COLS * 8),
        rb"\x1b\[16t": b"\x1b[6;16;8t",
        rb"\x1b\[18t": b"\x1b[8;%d;%dt" % (ROWS, COLS),
        rb"\x1b\[\?(\d+)\$p": b"\x1b[?\\1;0$y",
        rb"\x1b\]10;\?(\x07|\x1b\\)": b"\x1b]10;rgb:ffff/ffff/ffff\\1",
        rb"\x1b\]11;\?(\x07|\x1b\\)": b"\x1b]11;rgb:0000/0000/0000\\1",
    }.items()
]


class Response(NamedTuple):
    seconds: float
    chunks: list[bytes]


def children() -> defaultdict[int, set[int]]:
    """Map each pid to its child pids."""
    tree: defaultdict[int, set[int]] = defaultdict(set)
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            stat = Path(f"/proc/{pid}/stat").read_bytes()
            _state, parent, *_ = stat.rpartition(b")")[2].split()
            tree[int(parent)].add(int(pid))
    return tree


def with_descendants(roots: Iterable[int]) -> set[int]:
    tree = children()
    found = list(roots)
    # The list grows as it is walked, so this reaches every generation.
    for pid in found:
        found += tree[pid]
    return set(found)


def make_home(stack: contextlib.ExitStack) -> Path:
    home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ptyb")))
    for file, text in DOTFILES.items():
        (home / file).parent.mkdir(parents=True, exist_ok=True)
        (home / file).write_text(text, encoding="utf-8")
    return home


def minimal_env(home: Path, shell: str) -> dict[str, str]:
    return {
        "HOME": str(home),
        "TMPDIR": str(home),
        "XDG_RUNTIME_DIR": str(home),
        "SHELL": shutil.which(shell) or sys.exit(f"{shell} is not on PATH"),
        "TERM": "xterm-256color",
        "LANG": "C.UTF-8",
        "PATH": os.environ["PATH"],
        "SCREENDIR": str(home / "screen"),
    }


class Session:
    """One wrapper on a PTY of its own, started and waiting at its first prompt."""

    def __init__(self, name: str, command: list[str], stack: contextlib.ExitStack, shell: str = "bash") -> None:
        self.name = name
        self.home = make_home(stack)
        self.env = env = minimal_env(self.home, shell)
        argv = [word.replace("{home}", str(self.home)).replace("{shell}", env["SHELL"]) for word in command]
        self.fd, slave = os.openpty()
        termios.tcsetwinsize(slave, (ROWS, COLS))
        self.poller = select.poll()
        self.poller.register(self.fd, select.POLLIN)
        attach = [
            (os.POSIX_SPAWN_OPEN, 0, os.ttyname(slave), os.O_RDWR, 0),
            (os.POSIX_SPAWN_DUP2, 0, 1),
            (os.POSIX_SPAWN_DUP2, 0, 2),
        ]
        self.others = children()[os.getpid()]
        stack.callback(self.close)

        with contextlib.chdir(self.home):
            began = time.perf_counter()
            os.posix_spawn(
                argv[0], argv, env, file_actions=attach, setsid=True, setsigdef=[signal.SIGPIPE, signal.SIGXFSZ]
            )
        os.close(slave)
        seen = b""
        while not ANY_MARK.search(seen):
            seen += self.answer(self.read(began))
        self.start_s = time.perf_counter() - began
        seen += self.settle(0.15)
        self.mark = MARKS.index(max(ANY_MARK.findall(seen)))
        self.roots = children()[os.getpid()] - self.others

    def close(self) -> None:
        """End what was started since this session opened (sessions close in reverse order)."""
        while roots := children()[os.getpid()] - self.others:
            for pid in with_descendants(roots):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            for pid in roots:
                os.waitpid(pid, 0)
        os.close(self.fd)

    def read(self, began: float) -> bytes:
        left = began + TIMEOUT_S - time.perf_counter()
        if left <= 0 or not self.poller.poll(left * 1000):
            sys.exit(f"{self.name}: expected output did not come within {TIMEOUT_S} s")
        try:
            return os.read(self.fd, 1 << 16)
        except OSError:
            sys.exit(f"{self.name}: exited early")

    def answer(self, data: bytes) -> bytes:
        """Reply to the terminal queries in data, in the order they were asked."""
        asked = [(match.start(), match.expand(reply)) for query, reply in REPLIES for match in query.finditer(data)]
        if asked:
            os.write(self.fd, b"".join(reply for _, reply in sorted(asked)))
        return data

    def settle(self, seconds: float) -> bytes:
        """Read and answer for this long."""
        seen = b""
        began = time.perf_counter()
        while (left := began + seconds - time.perf_counter()) > 0:
            if self.poller.poll(left * 1000):
                seen += self.answer(self.read(began))
        return seen

    def send(self, keys: bytes, expect: bytes, answer: bool = True) -> Response:
        """Type keys; return the seconds until expect arrives, and the chunks read."""
        chunks = []
        window = b""
        began = time.perf_counter()
        os.write(self.fd, keys)
        while True:
            chunks.append(self.read(began))
            window = window[-len(expect) :] + chunks[-1]
            found = expect in window
            took = time.perf_counter() - began
            if answer:
                self.answer(chunks[-1])
            if found:
                return Response(took, chunks)

    def run(self, command: str, answer: bool = True) -> Response:
        self.mark = (self.mark + 1) % len(MARKS)
        return self.send(command.encode() + b"\r", MARKS[self.mark], answer)

    def shells(self) -> list[int]:
        return [int(pid) for pid in (self.home / "shell.pids").read_text().split()]

    def pids(self) -> set[int]:
        """The wrapper's own processes."""
        return with_descendants(self.roots) - with_descendants(self.shells())

    def cpu_s(self) -> float:
        total = 0.0
        for pid in self.pids():
            with contextlib.suppress(OSError):
                total += time.clock_gettime(~pid << 3 | 2)  # as clock_getcpuclockid(pid)
        return total

    def proc_sum(self, files: str, field: str) -> int:
        """Sum a numeric field over the wrapper's /proc/PID/<files>."""
        total = 0
        for pid in self.pids():
            with contextlib.suppress(OSError):
                for path in Path(f"/proc/{pid}").glob(files):
                    total += sum(map(int, re.findall(rf"(?m)^{field}:\s+(\d+)", path.read_text())))
        return total

    def context_switches(self) -> int:
        return self.proc_sum("task/*/status", r"\w+_ctxt_switches")
