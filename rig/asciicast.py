"""Recordings in the asciicast v2 format."""

import json
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

T = TypeVar("T")


class Event(NamedTuple):
    time: float
    kind: str
    """`o` is output, `i` input, `r` a resize and `m` a label."""
    data: str


def spans(changes: list[tuple[float, T]], end: float) -> list[tuple[float, float, T]]:
    """Turns (time, value) into (start, stop, value). Each value holds until the next one."""
    times = [time for time, _ in changes] + [end]
    return [(start, stop, value) for (start, stop), (_, value) in zip(pairwise(times), changes, strict=True)]


@dataclass(frozen=True)
class Cast:
    header: dict[str, Any]
    events: list[Event]

    @classmethod
    def read(cls, path: Path) -> Self:
        header, *events = map(json.loads, path.read_bytes().splitlines())
        return cls(header, [Event(*event) for event in events])

    def write(self, path: Path) -> None:
        lines = [json.dumps(row, ensure_ascii=False) + "\n" for row in [self.header, *self.events]]
        path.write_text("".join(lines), encoding="utf-8")

    def labelled_spans(self) -> list[tuple[float, float, str]]:
        labels = [(event.time, event.data) for event in self.events if event.kind == "m"]
        return spans(labels, end=self.events[-1].time)
