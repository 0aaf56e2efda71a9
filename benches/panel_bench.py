#!/usr/bin/env python3
"""How soon the panel draws a key's effect with many real terminals, and whether it wakes while they are idle.

The panel runs on a PTY. A key's time is from writing the key until the text that it must bring has been read back. The
exit code is 1 if any key's 95th percentile is over 16 ms, or if the idle panel wakes. It needs Linux, for /proc.
"""

import argparse
import contextlib
import fcntl
import json
import os
import pty
import select
import signal
import statistics
import struct
import subprocess
import tempfile
import termios
import time
from dataclasses import dataclass
from pathlib import Path

TARGET_MS = 16
# After its start the panel reads the runtime folder again a few times, at pauses that double up to 10 s.
SETTLING_SECONDS = 15
WORKTREES = 10


@dataclass
class Key:
    name: str
    press: bytes
    # Output that only this key's effect has.
    effect: bytes
    # What brings the panel back to where it was.
    undo: bytes


KEYS = [
    Key("move down", b"j", "❯".encode(), b"k"),
    Key("move down, with its preview", b"j", b"YYYYYYYY", b"k"),
    Key("go to the end", b"G", b"last", b"g"),
    Key("click a row", b"\x1b[<0;30;8M", "❯".encode(), b"g"),
    Key("mark all", b"a", b"marked", b"a"),
    Key("open the filter", b"/", b"Filter", b"\r"),
    Key("filter by a letter", b"/z", b"last", b"\x15\rg"),
    Key("write a message", b"s", b"Message", b"\x03"),
    Key("open the dialogs", b"b", b"Dialogs", b"q"),
    Key("open the help", b"?", b"suspends", b" "),
]


class Panel:
    def __init__(self, nexus: Path, environment: dict[str, str], columns: int, rows: int) -> None:
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
            os.execve(nexus, [str(nexus), "top"], environment)

    def read_until(self, text: bytes) -> None:
        seen = b""
        while text not in seen:
            if not select.select([self.fd], [], [], 30)[0]:
                raise SystemExit(f"the panel has not drawn {text.decode()!r}")
            seen += os.read(self.fd, 1 << 16)

    def drain(self, quiet_seconds: float) -> None:
        while select.select([self.fd], [], [], quiet_seconds)[0]:
            os.read(self.fd, 1 << 16)

    def time_key(self, key: Key) -> float:
        """In milliseconds."""
        start = time.perf_counter()
        os.write(self.fd, key.press)
        self.read_until(key.effect)
        took = time.perf_counter() - start
        self.drain(0.03)
        os.write(self.fd, key.undo)
        self.drain(0.05)
        return took * 1000

    def wakes(self) -> int:
        """How often any of its threads has been on a processor."""
        statuses = (path.read_text() for path in Path(f"/proc/{self.pid}/task").glob("*/status"))
        lines = (line for status in statuses for line in status.splitlines())
        return sum(int(line.split()[1]) for line in lines if "ctxt_switches" in line)

    def close(self) -> None:
        os.close(self.fd)
        os.waitpid(self.pid, 0)


def make_worktrees(home: Path, environment: dict[str, str]) -> list[Path]:
    """Each has a new file, so that every row has lines to show."""
    repository = home / "repository"
    git: list[str | Path] = ["git", "-C", repository, "-c", "user.name=bench", "-c", "user.email=bench"]
    repository.mkdir()
    subprocess.run([*git, "init", "--quiet", "--initial-branch=main"], env=environment, check=True)
    subprocess.run([*git, "commit", "--quiet", "--allow-empty", "--message=first"], env=environment, check=True)
    folders = [home / f"tree-{number}" for number in range(WORKTREES)]
    for folder in folders:
        subprocess.run([*git, "worktree", "add", "--quiet", folder], env=environment, check=True)
        (folder / "new").write_text("line\n" * 12)
    return folders


def open_terminals(nexus: Path, environment: dict[str, str], count: int, folders: list[Path]) -> None:
    """Neighbours have prompts that differ in every cell, so that a new preview can be seen in the output."""
    for number in range(count):
        name = "z-last" if number == count - 1 else f"t{number:03}"
        prompt = "XY"[number % 2] * 8
        argv: list[str | Path] = [nexus, "spawn", "--wait", "--name", name, "--cwd", folders[number % len(folders)]]
        subprocess.run(argv, env={**environment, "BENCH_PROMPT": prompt}, check=True, stdout=subprocess.DEVNULL)


def close_terminals(nexus: Path, environment: dict[str, str]) -> None:
    listed = subprocess.run([nexus, "ls", "--json"], env=environment, check=False, capture_output=True).stdout
    pids = [terminal["pid"] for terminal in json.loads(listed or "[]")]
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
    # They write to the home folder as they end.
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline and any(Path(f"/proc/{pid}/cwd").exists() for pid in pids):
        time.sleep(0.1)


def measure(panel: Panel, presses: int, idle_seconds: float) -> bool:
    """Returns whether both targets are met."""
    panel.read_until(b"+12")
    panel.drain(1)
    is_met = True
    print(f"  {'ms':<28} {'median':>7} {'95%':>7} {'most':>7}")
    for key in KEYS:
        times = [panel.time_key(key) for _ in range(presses)]
        high = statistics.quantiles(times, n=20, method="inclusive")[-1]
        is_met &= high <= TARGET_MS
        print(f"  {key.name:<28} {statistics.median(times):7.1f} {high:7.1f} {max(times):7.1f}", flush=True)
    panel.drain(SETTLING_SECONDS)
    before = panel.wakes()
    panel.drain(idle_seconds)
    wakes = panel.wakes() - before
    print(f"  wakes in {idle_seconds:.0f} idle seconds: {wakes}")
    return is_met and wakes == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nexus", type=Path, help="such as target/static/dist/nexus")
    parser.add_argument("--terminals", type=int, default=200, help="at least 60, so that the last is out of sight")
    parser.add_argument("--presses", type=int, default=40, help="of each key")
    parser.add_argument("--idle", type=float, default=65, help="seconds; the default would catch a timer of a minute")
    parser.add_argument("--columns", type=int, default=160)
    parser.add_argument("--rows", type=int, default=50)
    args = parser.parse_args()
    nexus = args.nexus.resolve()
    with tempfile.TemporaryDirectory() as home:
        environment = {
            "HOME": home,
            "NEXUS_RUNTIME_DIR": f"{home}/run",
            "PATH": f"{nexus.parent}:{os.environ['PATH']}",
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
        }
        Path(home, ".bashrc").write_text('PS1="$BENCH_PROMPT\\$ "\n')
        try:
            open_terminals(nexus, environment, args.terminals, make_worktrees(Path(home), environment))
            print(f"{args.terminals} terminals in {WORKTREES} worktrees, in a panel of {args.columns}x{args.rows}")
            with contextlib.closing(Panel(nexus, environment, args.columns, args.rows)) as panel:
                is_met = measure(panel, args.presses, args.idle)
        finally:
            close_terminals(nexus, environment)
    raise SystemExit(0 if is_met else 1)


if __name__ == "__main__":
    main()
