#!/usr/bin/env python3
"""How long `nexus spawn --worktree` takes for 20 shells, beside git's own `worktree add` for as many worktrees."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

FILES = 5000
COUNT = 20


class Stage:
    """A repository in a throw-away home."""

    def __init__(self, home: Path, nexus: Path) -> None:
        self.home, self.nexus, self.repository = home, nexus, home / "repository"
        self.environment = {
            "HOME": str(home),
            "PATH": os.environ["PATH"],
            "SHELL": "/bin/bash",
            "NEXUS_RUNTIME_DIR": str(home / "run"),
        }
        for number in range(FILES):
            file = self.repository / f"module{number % 100}" / f"file{number}.txt"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"line of file {number}\n" * 100)
        self.run("git", "init", "-q")
        self.run("git", "add", ".")
        self.run("git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "commit", "-qm", "all")

    def run(self, *argv: str | Path) -> None:
        subprocess.run(argv, cwd=self.repository, env=self.environment, check=True, stdout=subprocess.DEVNULL)

    def time_git(self) -> float:
        names = [f"plain-{number}" for number in range(COUNT)]
        os.sync()
        start = time.perf_counter()
        for name in names:
            self.run("git", "worktree", "add", "-q", "-b", name, self.home / name)
        seconds = time.perf_counter() - start
        for name in names:
            self.run("git", "worktree", "remove", self.home / name)
        self.run("git", "branch", "-D", *names)
        return seconds

    def time_nexus(self) -> float:
        """Until every shell is at its prompt."""
        os.sync()
        start = time.perf_counter()
        self.run(self.nexus, "spawn", "--name", "w", "--count", str(COUNT), "--worktree", "--wait")
        seconds = time.perf_counter() - start
        self.run(self.nexus, "close", "w-*", "--remove-worktree", "--force")
        return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nexus", type=Path, help="such as target/release/nexus")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        stage = Stage(Path(home), args.nexus.resolve())
        pairs = [(stage.time_git(), stage.time_nexus()) for _ in range(args.runs)]
    git, nexus = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"{COUNT} worktrees of {FILES} files: git {git:.2f} s, nexus {nexus:.2f} s, ratio {nexus / git:.2f}")


if __name__ == "__main__":
    main()
