#!/usr/bin/env python3
"""Records a labelled asciicast of a CLI. Run it under `offline`. If a label is in doubt, nothing is written."""

import argparse
import os
import sys
from collections import deque
from pathlib import Path

from agents import AGENTS
from asciicast import Cast
from recorder import Recorder
from screen import Features, Screen


def basic(cli: Recorder) -> None:
    cli.boot()
    cli.pump(8)
    cli.turn("hello there")
    cli.turn("which way should I go [ask]")
    cli.draft("a half-typed thought")
    cli.resize_while_waiting(80, 24)
    cli.resize_while_waiting(100, 30)
    cli.paste_draft("first pasted line\nsecond\nthird\nfourth\nfifth")
    cli.pump(3)


def busy(cli: Recorder) -> None:
    cli.boot()
    cli.turn("think hard [stall 6]")
    cli.turn("explain it [stream 7]")
    cli.turn("pause midway [hang 5]")
    cli.interrupt("never mind [stall 30]")
    cli.interrupt("stop me [stream 30]")
    cli.type_ahead("one more [stall 6]", "typed early")


def dialogs(cli: Recorder) -> None:
    cli.boot()
    cli.approve_tool(seconds=4)
    cli.deny_tool()
    cli.open_menu()
    cli.retry("flaky server")
    cli.turn("bad request [error 400 x9]")


def status(cli: Recorder) -> None:
    cli.boot()
    cli.turn("think hard [stall 4]")
    cli.approve_tool(seconds=4)
    cli.deny_tool()
    cli.open_menu()
    cli.draft("a half-typed thought")
    cli.interrupt("never mind [stall 30]")
    cli.turn("bad request [error 400 x9]")


def traps(cli: Recorder) -> None:
    cli.boot()
    cli.turn("hello there")
    cli.newline_draft("a first line")
    cli.shell_mode()
    cli.look_away()


def trust(cli: Recorder) -> None:
    cli.trust()
    cli.turn("hello again")


def short(cli: Recorder) -> None:
    """Each state once, for tests/recordings."""
    cli.boot()
    cli.turn("hi [stall 2]")
    cli.newline_draft("a first line")
    cli.shell_mode()
    # An answer that came at once could end `thinking` before the CLI has drawn it.
    cli.deny_tool("[stall 1]")


SCENARIOS = {scenario.__name__: scenario for scenario in (basic, busy, dialogs, status, traps, trust, short)}


def record(cli: Recorder, scenario: str, path: Path) -> None:
    try:
        SCENARIOS[scenario](cli)
        cli.quit()
        path.parent.mkdir(parents=True, exist_ok=True)
        cli.cast().write(path)
    finally:
        cli.close()


def show(path: Path) -> None:
    """Prints the screen in the middle of every scored span."""
    cast = Cast.read(path)
    screen = Screen(cast.header["width"], cast.header["height"], Features(), reply=lambda _: None)
    events = deque(cast.events)
    for start, stop, label in cast.labelled_spans():
        if label in ("unsure", "exited"):
            continue
        middle = (start + stop) / 2
        while events and events[0].time <= middle:
            event = events.popleft()
            if event.kind == "o":
                screen.feed(event.data)
            elif event.kind == "r":
                screen.resize(*map(int, event.data.split("x")))
        print(f"===== {middle:.2f} s: {label} (title {screen.title.strip()!r})\n{screen.text()}")


def main() -> None:
    if len(sys.argv) == 3 and sys.argv[1] == "--show":
        show(Path(sys.argv[2]))
        return
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="record.py --show FILE.cast prints the screen in the middle of every scored span."
    )
    parser.add_argument("agent", choices=AGENTS)
    parser.add_argument("scenario", choices=SCENARIOS)
    parser.add_argument("out", type=Path)
    parser.add_argument("--size", default="100x30")
    parser.add_argument("--kitty", action="store_true", help="answer the kitty keyboard query")
    parser.add_argument("--status", action="store_true", help="answer the OSC 7501 query")
    parser.add_argument("--light", action="store_true", help="report a light background")
    parser.add_argument("--env", action="append", default=[], metavar="NAME=VALUE", help="a variable for the CLI")
    parser.add_argument("--args", default="", help="extra arguments for the CLI")
    options = parser.parse_args()
    if "AGENT_RIG_NETNS" not in os.environ:
        parser.error("run this under `offline`")

    cols, rows = map(int, options.size.split("x"))
    features = Features(kitty=options.kitty, status=options.status, light=options.light)
    env = dict(setting.split("=", 1) for setting in options.env)
    untrusted = options.scenario == "trust"
    cli = Recorder(options.agent, cols, rows, features, options.args.split(), untrusted, env)
    record(cli, options.scenario, options.out)


if __name__ == "__main__":
    main()
