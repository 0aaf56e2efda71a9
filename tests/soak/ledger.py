"""What was sent and reported, checked against what each terminal really ran. It does no I/O."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

# How often a text may have run, by its reported result. A sender that was killed has reported nothing.
ALLOWED_RUNS = {
    "submitted": {1},
    "queued": {1},
    "skipped": {0},
    "failed": {0},
    "unconfirmed": {0, 1},
    "killed": {0, 1},
}


@dataclass
class Send:
    """One run of nexus-send. Its word is in no other send."""

    sender: int
    word: str
    targets: list[str]
    options: list[str]
    killed: bool = False
    exit_code: int = 0
    errors: str = ""
    reports: dict[str, dict[str, Any]] = field(default_factory=dict)

    def result(self, target: str) -> str:
        return "killed" if self.killed else str(self.reports.get(target, {}).get("result"))


@dataclass
class Ledger:
    agents: set[str]
    # Each sender's sends are in the order in which it made them.
    sends: list[Send] = field(default_factory=list)
    # By terminal: the words that the user entered, and the words that it ran, both in order.
    typed: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    ran: dict[str, list[str]] = field(default_factory=dict)

    def results(self) -> Counter[str]:
        return Counter(send.result(target) for send in self.sends for target in send.targets)

    def faults(self) -> Iterator[str]:
        runs = {name: Counter(words) for name, words in self.ran.items()}
        for send in self.sends:
            for target in send.targets:
                yield from self._faults_of_delivery(send, target, runs[target][send.word])
            if not send.killed and send.exit_code != expected_exit_code(send):
                yield f"untrue exit code: {send}"
        for name in self.ran:
            yield from self._faults_of_terminal(name)

    def _faults_of_delivery(self, send: Send, target: str, runs: int) -> Iterator[str]:
        result = send.result(target)
        if result not in ALLOWED_RUNS:
            yield f"no report for {target}: {send}"
        elif runs > 1:
            yield f"doubled in {target}: {send}"
        elif runs not in ALLOWED_RUNS[result]:
            yield f"{'untrue report, since it ran' if runs else 'lost'} in {target}: {send}"
        elif result == "submitted" and "--wait" in send.options and not self._has_true_output(send, target):
            yield f"untrue output from {target}: {send}"

    def _has_true_output(self, send: Send, target: str) -> bool:
        report = send.reports[target]
        if report["outcome"] != "done":
            return False
        if target not in self.agents:
            # What the user types meanwhile is echoed among the output.
            return report["exit_code"] == 0 and report["output"].count("got ") == 1 and send.word in report["output"]
        # The fake agent drops a turn, unanswered, for a prompt that the user enters during it.
        following = self.ran[target][self.ran[target].index(send.word) + 1 :][:1]
        is_overtaken = any(word in self.typed[target] for word in following)
        return is_overtaken or report["output"] == f"reply of {len(line_for(send.word))} bytes"

    def _faults_of_terminal(self, name: str) -> Iterator[str]:
        sent = {send.word: send for send in self.sends if name in send.targets}
        others = [word for word in self.ran[name] if word not in sent]
        for word in others:
            if word not in self.typed[name]:
                yield f"misplaced or garbled in {name}: {word!r}"
        if [word for word in others if word in self.typed[name]] != self.typed[name]:
            yield f"the user's lines in {name} did not each run once, in order: {set(self.typed[name]) - set(others)}"

        places = {word: place for place, word in enumerate(self.ran[name])}
        latest: dict[int, int] = {}
        for word, send in sent.items():
            if "--queue" in send.options and send.result(name) in ("submitted", "queued") and word in places:
                if places[word] < latest.get(send.sender, 0):
                    yield f"out of order in {name}: {send}"
                latest[send.sender] = places[word]


def line_for(word: str) -> str:
    """A command for the shells, and a prompt for the agents."""
    return f"note {word}"


def expected_exit_code(send: Send) -> int:
    """The table in docs/sending.md."""
    results = [send.result(target) for target in send.targets]
    outcomes = {report.get("outcome") for report in send.reports.values()}
    done = sum(result in ("submitted", "queued") for result in results)
    if "unconfirmed" in results:
        return 4
    if "timeout" in outcomes:
        return 124
    if outcomes - {"done", None}:
        return 5
    if done == len(results):
        return 0
    return 3 if done else 1
