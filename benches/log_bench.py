#!/usr/bin/env python3
"""How long `nexus log` takes, and in how much memory, on logs of 10,000 and 100,000 made-up entries."""

import argparse
import json
import os
import random
import statistics
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

SEGMENT_BYTES = 4 << 20
VOCABULARY = "the a test build fix parser error file module return value function when should not into from with"
WORDS = VOCABULARY.split()
COMMANDS = {
    "the last 20": [],
    "--grep, a rare word": ["--grep", "needle"],
    "--grep, any case": ["--grep", "(?i)needle|haystack"],
    "--grep, no fixed text": ["--grep", r"\w+\d{9}\b"],
    "--grep, all match, --json": ["--grep", "test", "--json"],
}


def prose(chance: random.Random, words: int) -> str:
    return "\n".join(" ".join(chance.choices(WORDS, k=15)) + "." for _ in range(words // 15))


def entry(number: int, began: datetime, chance: random.Random) -> bytes:
    """A turn with a prompt of 30 words and a reply of 120. Every fourth has a dialog."""
    dialog = {"text": "Bash command\ncargo test\nDo you want to proceed?", "answer": "approve", "by": "user"}
    fields = {
        "version": 1,
        "id": f"s-{number % 500:08x}-{number:08x}",
        "type": "turn",
        "time": began.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "seconds": 4.2,
        "terminal": f"{number % 500:08x}-0000-4000-8000-000000000000",
        "name": f"agent-{number % 6}",
        "host": "laptop",
        "program": "claude",
        "cwd": "/home/me/api",
        "by": "user",
        "text": prose(chance, 30) + (" needle" if number == 0 else ""),
        "outcome": "done",
        "exit_code": None,
        "output": prose(chance, 120),
        "truncated": False,
        "dialogs": [dialog] if number % 4 == 0 else [],
        "reason": None,
        "tags": [],
    }
    return json.dumps(fields, separators=(",", ":")).encode() + b"\n"


def write_log(folder: Path, count: int) -> int:
    """Returns its size in bytes."""
    folder.mkdir(mode=0o700)
    chance = random.Random(count)
    first = datetime.now(UTC) - timedelta(seconds=10 * count)
    total = 0
    for number in range(count):
        with (folder / f"{total // SEGMENT_BYTES + 1:08}.jsonl").open("ab") as segment:
            total += segment.write(entry(number, first + timedelta(seconds=10 * number), chance))
    return total


def measure(argv: list[str], environment: dict[str, str]) -> tuple[float, float]:
    """Milliseconds from start to exit, and the peak of resident memory in MB."""
    quiet = [(os.POSIX_SPAWN_OPEN, descriptor, os.devnull, os.O_WRONLY, 0) for descriptor in (1, 2)]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(argv[0], argv, environment, file_actions=quiet), 0)
    if status != 0:
        raise SystemExit(f"{' '.join(argv)} has failed")
    return (time.perf_counter() - start) * 1000, usage.ru_maxrss / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nexus", type=Path, help="such as target/release/nexus")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    for count in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as home:
            size = write_log(Path(home, "log"), count)
            environment = {"HOME": home, "NEXUS_STATE_DIR": home, "NEXUS_RUNTIME_DIR": f"{home}/run"}
            print(f"{count} entries, {size / 1e6:.0f} MB")
            for name, options in COMMANDS.items():
                runs = [measure([str(args.nexus), "log", *options], environment) for _ in range(args.runs)]
                times, peaks = zip(*runs, strict=True)
                print(f"  {name:<28} median {statistics.median(times):7.1f} ms   peak {max(peaks):5.1f} MB")


if __name__ == "__main__":
    main()
