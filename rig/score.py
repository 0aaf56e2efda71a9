#!/usr/bin/env python3
"""Scores `nexus replay` against the labels in recorded traces.

found:  share of truly waiting time reported as ready
unsafe: seconds reported as ready while truly starting, thinking, blocked or holding a draft
named:  share of waiting, draft, thinking and blocked time given the right state

The labels are taken out of each trace before nexus sees it. --rules says what nexus goes by:

builtin:  the CLI's profile
inferred: nothing. The CLI gets another name, and that is listed in `detect.agents`
learned:  the profile that `nexus learn --from` writes for that name from one trace, which is then left out
"""

import argparse
import json
import math
import os
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from asciicast import Cast, spans

UNSAFE = {"starting", "thinking", "blocked", "draft"}
NAMED = {"waiting", "draft", "thinking", "blocked"}
OTHER_NAME = "gizmo"


@dataclass
class Score:
    """Seconds, summed over the traces of one CLI."""

    labelled: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    found: float = 0
    unsafe: float = 0
    named: float = 0

    def percent_found(self) -> float:
        return 100 * self.found / self.labelled["waiting"]

    def __str__(self) -> str:
        found = self.percent_found()
        named = 100 * self.named / sum(self.labelled[label] for label in NAMED)
        return f"found {found:5.1f}%   unsafe {self.unsafe:6.2f} s   named {named:5.1f}%"


@dataclass
class Nexus:
    """The binary, with a config folder of its own."""

    binary: str
    folder: Path
    program: str

    def run(self, trace: Path, *command: str) -> bytes:
        """Runs a command on the trace without its labels."""
        cast = Cast.read(trace)
        unlabelled = self.folder / "trace.cast"
        Cast(cast.header, [event for event in cast.events if event.kind != "m"]).write(unlabelled)
        argv = [self.binary, *command, str(unlabelled), "--program", self.program]
        env = {**os.environ, "XDG_CONFIG_HOME": str(self.folder)}
        return subprocess.run(argv, check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=env).stdout

    def replay(self, trace: Path) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.run(trace, "replay", "--json").splitlines()]


def add_trace(score: Score, nexus: Nexus, path: Path, verbose: bool) -> None:
    cast = Cast.read(path)
    verdicts = spans([(verdict["time"], verdict) for verdict in nexus.replay(path)], end=math.inf)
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


def score_agent(traces: list[Path], options: argparse.Namespace) -> Score:
    with tempfile.TemporaryDirectory() as folder:
        nexus = Nexus(options.nexus, Path(folder), traces[0].parent.name if options.rules == "builtin" else OTHER_NAME)
        if options.rules == "inferred":
            Path(folder, "nexus").mkdir()
            Path(folder, "nexus/config.toml").write_text(f'[detect]\nagents = ["{OTHER_NAME}"]\n')
        elif options.rules == "learned":
            lesson = traces[0].with_name(f"{options.lesson}.cast")
            nexus.run(lesson, "learn", "--from")
            traces = [trace for trace in traces if trace != lesson]
        score = Score()
        for trace in traces:
            add_trace(score, nexus, trace, options.verbose)
        return score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("nexus", help="the binary to score")
    parser.add_argument(
        "traces", nargs="?", type=Path, default=Path(__file__).parent / "traces", help="has a folder for each CLI"
    )
    parser.add_argument("--rules", choices=("builtin", "inferred", "learned"), default="builtin")
    parser.add_argument("--lesson", default="dialogs", help="the scenario to learn from; by default %(default)s")
    parser.add_argument("--only", help="these CLIs, with commas between them")
    parser.add_argument("--least", type=float, help="fail if a CLI has less found, in percent, or any unsafe time")
    parser.add_argument("-v", dest="verbose", action="store_true", help="list the spans that are wrong")
    options = parser.parse_intermixed_args()

    traces: defaultdict[str, list[Path]] = defaultdict(list)
    for path in sorted(options.traces.glob("*/*.cast")):
        if not options.only or path.parent.name in options.only.split(","):
            traces[path.parent.name].append(path)
    if not traces:
        parser.error(f"no traces match {options.traces}/*/*.cast")
    scores = {agent: score_agent(paths, options) for agent, paths in traces.items()}
    for agent, score in scores.items():
        print(f"{agent:10} {score}")
    print(f"{'average':10} found {sum(score.percent_found() for score in scores.values()) / len(scores):5.1f}%")
    if options.least and any(score.percent_found() < options.least or score.unsafe > 0 for score in scores.values()):
        raise SystemExit(f"a CLI has unsafe time, or under {options.least}% found")


if __name__ == "__main__":
    main()
