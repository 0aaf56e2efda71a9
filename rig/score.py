#!/usr/bin/env python3
"""Scores `nexus replay` against the labels in recorded traces.

found:  share of truly waiting time reported as ready
unsafe: seconds reported as ready while truly starting, thinking, blocked or holding a draft
named:  share of waiting, draft, thinking and blocked time given the right state

The labels are taken out of each trace before nexus sees it.
"""

import argparse
import json
import math
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from asciicast import Cast, spans

UNSAFE = {"starting", "thinking", "blocked", "draft"}
NAMED = {"waiting", "draft", "thinking", "blocked"}


@dataclass
class Score:
    """Seconds, summed over the traces of one CLI."""

    labelled: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    found: float = 0
    unsafe: float = 0
    named: float = 0

    def __str__(self) -> str:
        found = 100 * self.found / self.labelled["waiting"]
        named = 100 * self.named / sum(self.labelled[label] for label in NAMED)
        return f"found {found:5.1f}%   unsafe {self.unsafe:6.2f} s   named {named:5.1f}%"


def replay(nexus: str, cast: Cast) -> list[dict[str, Any]]:
    """Each verdict that nexus gives on the trace without its labels."""
    unlabelled = Cast(cast.header, [event for event in cast.events if event.kind != "m"])
    with tempfile.NamedTemporaryFile(suffix=".cast") as file:
        unlabelled.write(Path(file.name))
        argv = [nexus, "replay", file.name, "--program", cast.header["agent"], "--json"]
        output = subprocess.run(argv, check=True, stdout=subprocess.PIPE).stdout
    return [json.loads(line) for line in output.splitlines()]


def add_trace(score: Score, nexus: str, path: Path, verbose: bool) -> None:
    cast = Cast.read(path)
    verdicts = spans([(verdict["time"], verdict) for verdict in replay(nexus, cast)], end=math.inf)
    for start, stop, label in cast.labelled_spans():
        score.labelled[label] += stop - start
        for since, until, verdict in verdicts:
            overlap = min(stop, until) - max(start, since)
            if overlap <= 0:
                continue
            said = "draft" if verdict["state"] == "waiting" and verdict["draft"] else verdict["state"]
            is_unsafe = verdict["ready"] and label in UNSAFE
            is_misnamed = label in NAMED and said != label
            if verdict["ready"] and label == "waiting":
                score.found += overlap
            if is_unsafe:
                score.unsafe += overlap
            if label in NAMED and said == label:
                score.named += overlap
            if verbose and (is_unsafe or is_misnamed):
                when = f"at {max(start, since):.2f} for {overlap:.2f} s"
                print(f"{path} {when}: {label}, said {said} ({verdict['reason']})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("nexus", help="the binary to score")
    parser.add_argument(
        "traces", nargs="?", type=Path, default=Path(__file__).parent / "traces", help="has a folder for each CLI"
    )
    parser.add_argument("-v", dest="verbose", action="store_true", help="list the spans that are wrong")
    options = parser.parse_intermixed_args()

    scores: defaultdict[str, Score] = defaultdict(Score)
    for path in sorted(options.traces.glob("*/*.cast")):
        add_trace(scores[path.parent.name], options.nexus, path, options.verbose)
    if not scores:
        parser.error(f"no traces match {options.traces}/*/*.cast")
    for agent, score in scores.items():
        print(f"{agent:10} {score}")


if __name__ == "__main__":
    main()
