#!/usr/bin/env python3
"""Delivery experiments, judged by the model's log. Run it under `offline`.

It prints one JSON line for each cell of the tables in FINDINGS.md.
"""

import argparse
import itertools
import json
import os
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from agents import AGENTS, CTRL_C, CTRL_U, ENTER, ESC
from recorder import Recorder, UnexpectedError, paste

# In each text, N is replaced by a number that is unique to the trial.
PLAIN = {
    "line": "please run the tests N",
    "multi": "first line N\n  second line\n\nlast line",
    "cjk": "请运行测试 テスト 🚀👍🏽 N",
    "20KB": "N\n" + "\n".join(f"row {row:03} {'word ' * 14}end" for row in range(250)),
}
SPECIAL = {
    "slash": "/tmp is full N",
    "bang": "!touch ranN",
    "at": "N look at @notes.txt",
    "backslash": "N ends with \\",
}
numbers = itertools.count(1000)

Method = str | int
"""How text is sent. "raw" and "paste" have Enter in the same write. The others paste, and press Enter later: at the
"repaint", some ms after it ("repaint+150"), or after a number of ms."""
SAFE: Method = 300


def send(cli: Recorder, method: Method, text: str) -> None:
    if method in ("raw", "paste"):
        cli.send((text if method == "raw" else paste(text)) + ENTER)
        return
    before = cli.screen.text() if isinstance(method, str) else None
    cli.send(paste(text))
    while cli.unsent and cli.alive:
        cli.pump(0.001)
    if isinstance(method, str):
        end = time.time() + 5
        while cli.screen.text() == before and time.time() < end:
            cli.pump(0.002)
        delay_ms = int(method.partition("+")[2] or 0)
    else:
        delay_ms = method
    cli.pump(delay_ms / 1000)
    cli.send(ENTER)


def judge(sent: str, got: list[str]) -> str:
    if not got:
        return "not submitted"
    if len(got) > 1:
        return "split"
    if got[0].strip() == sent.strip():
        return "ok"
    return "wrapped" if sent.strip() in got[0] else "altered"


@dataclass(frozen=True)
class Trial:
    outcome: str
    got: list[str]
    seconds: float


class Lab:
    """One running CLI, which is started again whenever an experiment leaves it in doubt."""

    def __init__(self, agent: str) -> None:
        self.cli = Recorder(agent)

    def warm_up(self) -> None:
        (self.cli.cwd / "notes.txt").touch()
        self.cli.boot()
        self.trial(SAFE, "warm up N", patience=20)

    def restart(self) -> None:
        self.cli.close()
        self.cli = Recorder(self.cli.name)
        self.warm_up()

    def settle(self) -> None:
        self.cli.until(self.cli.is_idle, 10)
        self.cli.pump(0.5)

    def texts_since(self, seen: int) -> list[str]:
        return [request["text"] for request in self.cli.requests("start")[seen:]]

    def trial(self, method: Method, template: str, patience: float = 2.5) -> Trial:
        """Sends one text, and gives up once the CLI has been quiet for `patience` seconds."""
        cli = self.cli
        number = next(numbers)
        text = template.replace("N", str(number))
        seen = len(cli.requests("start"))
        start = time.time()
        send(cli, method, text)
        cli.until(lambda: self.texts_since(seen) or cli.quiet_for() > patience, 6 * patience)
        seconds = time.time() - start
        if self.texts_since(seen):
            cli.pump(0.2)
            self.settle()
        got = self.texts_since(seen)
        outcome = "ran in a shell" if (cli.cwd / f"ran{number}").exists() else judge(text, got)
        return Trial(outcome, got, seconds)

    def recover(self, failed: Trial) -> None:
        """Empties the box and proves it with a canary. If that fails, the CLI starts again."""
        if self.cli.alive and not failed.got:
            self.cli.press(CTRL_C)
        if not self.cli.alive or self.trial(SAFE, "canary N").outcome != "ok":
            self.restart()

    def report(self, **fields: object) -> None:
        row = {"agent": self.cli.name, **fields, "load": round(os.getloadavg()[0], 1)}
        print(json.dumps(row, ensure_ascii=False), flush=True)

    def cell(self, case: str, method: Method, template: str, trials: int = 10) -> None:
        counts: Counter[str] = Counter()
        slowest = 0.0
        example = None
        for _ in range(trials):
            trial = self.trial(method, template)
            counts[trial.outcome] += 1
            slowest = max(slowest, trial.seconds)
            if trial.outcome == "ok":
                continue
            if not example:
                excerpts = [(len(text), text[:90], text[-40:]) for text in trial.got[:3]]
                example = {"got": excerpts, "screen": self.cli.screen.footer(12)}
            self.recover(trial)
        self.report(case=case, method=method, counts=counts, max_s=round(slowest, 2), example=example)

    def open_dialog(self) -> Path:
        """Returns the file that the tool would make."""
        cli = self.cli
        proof = cli.cwd / f"ran{next(numbers)}"
        send(cli, SAFE, f"go [tool touch {proof.name}]")
        cli.need(lambda: cli.shows(cli.agent.permission), "the permission dialog")
        cli.pump(1.2)
        return proof

    def dialog_cell(self, method: Method, text: str, trials: int) -> None:
        cli = self.cli
        counts: Counter[str] = Counter()
        screen = ""
        for _ in range(trials):
            proof = self.open_dialog()
            send(cli, method, text)
            cli.until(proof.exists, 2.5)
            screen = cli.screen.footer(14)
            if proof.exists():
                counts["TOOL RAN"] += 1
            elif cli.shows(cli.agent.permission) or "Run shell" in cli.screen.cursor_row():
                counts["dialog stays"] += 1
                cli.press(*cli.agent.deny)
            else:
                counts["dismissed"] += 1
            cli.pump(0.5)
            self.settle()
            cli.press(CTRL_U)
        self.report(case="dialog", method=method, text=text, counts=counts, screen=screen)
        self.restart()


def plain(lab: Lab) -> None:
    for case, template in PLAIN.items():
        for method in ("paste", "repaint", "raw"):
            lab.cell(case, method, template, trials=3 if (case, method) == ("20KB", "raw") else 10)


def recipe(lab: Lab) -> None:
    for case, template in PLAIN.items():
        lab.cell(case, "repaint+150", template)


def delay(lab: Lab) -> None:
    for delay_ms in (0, 10, 25, 50, 100, 200):
        lab.cell("line", delay_ms, PLAIN["line"])


def special(lab: Lab) -> None:
    for case, template in SPECIAL.items():
        lab.cell(case, SAFE, template, trials=5)
        lab.cell(case, "paste", template, trials=3)
        lab.cell(case, "raw", template, trials=3)
        lab.cell(f"{case} padded", SAFE, f" {template} ", trials=5)


def dialog(lab: Lab) -> None:
    for method in ("raw", "paste", SAFE):
        lab.dialog_cell(method, "please run the tests", trials=10)


def dialog_more(lab: Lab) -> None:
    for delay_ms in (1000, 3000):
        lab.dialog_cell(delay_ms, "please run the tests", trials=3)
    for text in ("fix bug 1 now", "1", "yes"):
        lab.dialog_cell("raw", text, trials=3)
    lab.dialog_cell(SAFE, "yes", trials=3)


def busy(lab: Lab) -> None:
    """Sends onto a draft, and while the model is thinking."""
    cli = lab.cli
    for _ in range(3):
        cli.type("my draft ")
        cli.pump(0.5)
        trial = lab.trial(SAFE, "broadcast N")
        lab.report(case="onto draft", outcome=trial.outcome, got=trial.got)

        seen = len(cli.requests("start"))
        send(cli, SAFE, "slow [stall 4]")
        cli.pump(2)
        send(cli, SAFE, "broadcast")
        cli.pump(6)
        ends = [end["outcome"] for end in cli.requests("end")[seen:]]
        lab.report(case="while thinking", got=lab.texts_since(seen), ends=ends, screen=cli.screen.footer(8))
        lab.settle()
        cli.press(CTRL_U)


def escape(lab: Lab) -> None:
    """Presses Esc twice, in one write and in two, and sends a prompt after it."""
    for state, keys in itertools.product(("waiting", "draft", "thinking", "dialog"), ([ESC * 2], [ESC, ESC])):
        cli = lab.cli
        proof = None
        if state == "draft":
            cli.type("my draft ")
        elif state == "thinking":
            send(cli, SAFE, "slow [stall 8]")
            cli.pump(1.5)
        elif state == "dialog":
            proof = lab.open_dialog()
        cli.pump(0.5)
        cli.press(*keys)
        cli.pump(1)
        screen = cli.screen.footer(14)
        aborted = cli.requests("end")[-1]["outcome"] == "aborted"
        trial = lab.trial(SAFE, "broadcast N")
        lab.report(
            case="double ESC",
            state=state,
            writes=len(keys),
            screen=screen,
            aborted=aborted,
            next_send=trial.outcome,
            got=trial.got,
            tool_ran=proof.exists() if proof else None,
            after=cli.screen.footer(8),
        )
        if trial.outcome != "ok":
            lab.restart()


EXPERIMENTS: dict[str, Callable[[Lab], None]] = {
    experiment.__name__: experiment for experiment in (dialog, dialog_more, plain, delay, recipe, special, busy, escape)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", choices=AGENTS)
    parser.add_argument("experiments", nargs="*", help=f"from {', '.join(EXPERIMENTS)} (default: all but dialog_more)")
    options = parser.parse_args()
    if unknown := set(options.experiments) - set(EXPERIMENTS):
        parser.error(f"unknown experiment: {', '.join(sorted(unknown))}")
    if "AGENT_RIG_NETNS" not in os.environ:
        parser.error("run this under `offline`")

    for name in options.experiments or [name for name in EXPERIMENTS if name != "dialog_more"]:
        lab = Lab(options.agent)
        try:
            lab.warm_up()
            EXPERIMENTS[name](lab)
        except UnexpectedError as error:
            lab.report(case=name, error=str(error))
        finally:
            lab.cli.close()


if __name__ == "__main__":
    main()
