"""The output that pty_bench.py sends through a wrapper."""

import json
import math
import random
import re
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from pty_session import ROWS

TRACES = Path(__file__).resolve().parent.parent / "rig/traces"
RESET = b"\x1bc"
# Nobody would read the answers to a recording's queries, and the shell would get them as keys.
QUERY = re.compile(r"\x1b\[[?>=]?[\d;]*\$?[cnpqt]|\x1b\[\?u|\x1b(\][^\a\x1b]*\?|[P_])[^\a\x1b]*(\a|\x1b\\)")


class Frame(NamedTuple):
    time: float
    data: bytes
    label: str
    """What the agent was doing."""


def recording(path: Path) -> Iterator[Frame]:
    """The output in one of the rig's recordings, as a program writes it to a terminal that adds the CRs."""
    label = ""
    for time, kind, data in map(json.loads, path.read_bytes().splitlines()[1:]):
        if kind == "m":
            label = data
        elif kind == "o":
            yield Frame(time, QUERY.sub("", data).replace("\r\n", "\n").encode(), label)


def longest_turn(agent: str) -> tuple[bytes, list[Frame]]:
    """All that a recorded agent wrote before its longest stretch of work, and the frames of that."""
    runs = [list(run) for _, run in groupby(recording(TRACES / agent / "busy.cast"), key=lambda frame: frame.label)]
    turn = max((run for run in runs if run[0].label == "thinking"), key=lambda run: run[-1].time - run[0].time)
    return b"".join(frame.data for run in runs[: runs.index(turn)] for frame in run), turn


def floods(megabytes: int) -> Iterator[tuple[str, bytes]]:
    """Yield (name, bytes) for four made-up floods and one of real agents; the same bytes on every run."""
    rng = random.Random(1)

    def word() -> str:
        return "".join(rng.choices("abcdefghijklmnopqrstuvwxyz0123456789", k=rng.randint(2, 9)))

    def colour() -> str:
        r, g, b = rng.choices(range(256), k=3)
        parameters = rng.choice([f"1;{31 + r % 7}", f"38;5;{r}", f"38;2;{r};{g};{b}"])
        return f"\x1b[{parameters}m"

    def wide() -> str:
        first, last = rng.choices([(0x4E00, 0x9FA5), (0x1F600, 0x1F64F)], [5, 1])[0]
        return "".join(chr(rng.randint(first, last)) for _ in range(rng.randint(1, 4)))

    def line(piece: Callable[[], str]) -> str:
        return " ".join(piece() for _ in range(rng.randint(6, 12)))

    def frame() -> str:
        rows = (f"\x1b[{y + 1};1H{colour()}{line(word)}\x1b[0m\x1b[K" for y in range(ROWS))
        return "".join(rows)

    floods: list[tuple[str, Callable[[], str], bytes, bytes]] = [
        ("ascii", lambda: line(word) + "\n", b"", b""),
        ("sgr", lambda: line(lambda: colour() + word() + "\x1b[0m") + "\n", b"", b""),
        ("cjk", lambda: line(wide) + "\n", b"", b""),
        ("repaint", frame, b"\x1b[?1049h", b"\x1b[?1049l"),
    ]
    for name, unit, before, after in floods:
        block = bytearray()
        while len(block) < 1_000_000:
            block += unit().encode()
        yield name, before + bytes(block) * megabytes + after
    recorded = b"".join(frame.data for path in sorted(TRACES.glob("*/*.cast")) for frame in recording(path))
    yield "agents", recorded * math.ceil(megabytes * 1e6 / len(recorded)) + RESET
