#!/usr/bin/env python3
"""Send to many terminals while proxies are stopped, senders are killed and a user types (Linux).

    cargo test --no-run && tests/soak/soak.py target/debug

Every shell and agent writes down what it runs. The exit code is 1 if a text was lost, doubled, misplaced or out of
order, or if a report was untrue. The home folder is then kept, with the proxies' log.
"""

import argparse
import json
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ledger import Ledger, Send, line_for
from stage import Stage

OPTIONS = [["--on-busy", "skip"], ["--queue"], ["--queue"], ["--queue", "--wait", "--timeout", "5m"]]
BROADCAST_SHARE = 0.1
KILLED_SHARE = 0.05
# A sender gives up on a silent proxy after 2 s, and its request lapses after 4 s. Some stops outlast each.
STOP_SECONDS = [0.02, 0.1, 0.1, 0.5, 0.5, 2.0, 2.5, 4.5]
# Longer than any wait that a sender is asked for.
SENDER_PATIENCE = 400


class Soak:
    def __init__(self, stage: Stage, seed: int) -> None:
        self.stage = stage
        self.seed = seed
        self.ledger = Ledger(agents={each.name for each in stage.terminals if each.kind == "agent"})
        self.over = threading.Event()
        self.stops = 0

    def run(self, sends: int, senders: int) -> None:
        with ThreadPoolExecutor(senders + 2) as pool:
            troubles = [pool.submit(self.stop_proxies), pool.submit(self.play_user)]
            try:
                for _ in pool.map(
                    lambda sender: self.play_sender(sender, range(sender, sends, senders)), range(senders)
                ):
                    pass
            finally:
                self.over.set()
            for trouble in troubles:
                trouble.result()

    def play_sender(self, sender: int, numbers: range) -> None:
        dice = random.Random(f"{self.seed} sender {sender}")
        names = [terminal.name for terminal in self.stage.terminals]
        quickest = 0.1
        for number in numbers:
            if self.over.is_set():
                return
            targets = dice.sample(names, 3 if dice.random() < BROADCAST_SHARE else 1)
            # An agent's reply gives its prompt's length, so lengths differ.
            send = Send(sender, f"s{number}" + "x" * dice.randrange(40), targets, dice.choice(OPTIONS))
            self.ledger.sends.append(send)
            # A kill must come while the sender is at work, however quick the build and the machine are.
            kill_after = dice.uniform(0, 3 * quickest) if dice.random() < KILLED_SHARE else None
            started = time.monotonic()
            self.carry_out(send, kill_after)
            if not send.killed:
                quickest = min(quickest, time.monotonic() - started)

    def carry_out(self, send: Send, kill_after: float | None) -> None:
        command = ["nexus-send", "--json", "-y", "--to", ",".join(send.targets), *send.options, line_for(send.word)]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, env=self.stage.env, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as process:
            try:
                output, send.errors = process.communicate(timeout=kill_after or SENDER_PATIENCE)
            except subprocess.TimeoutExpired:
                process.kill()
                send.killed = kill_after is not None
                send.errors = "it was killed"
                return
        send.exit_code = process.returncode
        send.reports = {report["name"]: report for report in json.loads(output or "[]")}

    def stop_proxies(self) -> None:
        dice = random.Random(f"{self.seed} stops")
        while not self.over.wait(dice.uniform(0, 0.5)):
            proxy = dice.choice(self.stage.terminals).proxy
            proxy.send_signal(signal.SIGSTOP)
            self.over.wait(dice.choice(STOP_SECONDS))
            proxy.send_signal(signal.SIGCONT)
            self.stops += 1

    def play_user(self) -> None:
        """Types a line key by key, whatever the terminal is doing, and then enters or erases it."""
        dice = random.Random(f"{self.seed} user")
        number = 0
        while not self.over.wait(dice.uniform(0, 0.3)):
            terminal = dice.choice(self.stage.terminals)
            number += 1
            word = f"u{number}"
            is_entered = dice.random() < 0.8
            for key in line_for(word) + ("\r" if is_entered else "\x7f" * len(line_for(word))):
                terminal.type(key)
                time.sleep(dice.uniform(0, 0.06))
            if is_entered:
                self.ledger.typed[terminal.name].append(word)

    def audit(self) -> list[str]:
        faults = [
            f"{name} did not come to rest:\n{self.stage.nexus('explain', name)}{self.stage.nexus('read', name)}"
            for name in self.stage.await_rest(agents_run=True)
        ]
        self.ledger.ran = {terminal.name: terminal.words_run() for terminal in self.stage.terminals}
        faults += [
            f"left in a queue: {line}" for line in self.stage.nexus("queue", "--all").splitlines() if " s-" in line
        ]
        # Refusing everything would make every report true.
        results = self.ledger.results()
        if results["submitted"] + results["queued"] < results.total() / 2:
            faults.append("fewer than half of the texts were taken")
        return faults + list(self.ledger.faults())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", type=Path, help="the folder with the three programs and examples/fake")
    parser.add_argument("--sends", type=int, default=10_000)
    parser.add_argument("--senders", type=int, default=8)
    parser.add_argument("--terminals", type=int, default=20, help="at least 4")
    parser.add_argument("--seed", type=int, default=random.randrange(1 << 32), help="fixes the choices, not the timing")
    args = parser.parse_args()
    if args.terminals < 4:
        parser.error("it takes 4 terminals to have one of each kind")
    for program in ("nexus", "nexus-send", "nexus-shell", "examples/fake"):
        if not (args.build / program).is_file():
            parser.error(f"{args.build / program} is missing; run cargo test --no-run")

    home = Path(tempfile.mkdtemp(prefix="nexus-soak-"))
    stage = Stage(home, args.build.resolve())
    try:
        stage.open(args.terminals)
        soak = Soak(stage, args.seed)
        started = time.monotonic()
        soak.run(args.sends, args.senders)
        faults = soak.audit()
        seconds = time.monotonic() - started
    finally:
        stage.close()

    results = soak.ledger.results()
    print(f"{args.sends} sends from {args.senders} senders to {args.terminals} terminals in {seconds:.0f} s")
    print(f"{results.total()} texts: " + ", ".join(f"{count} {result}" for result, count in results.most_common()))
    print(f"{soak.stops} stops of a proxy, {sum(map(len, soak.ledger.typed.values()))} lines entered by the user")
    print(*faults, f"{len(faults)} faults with seed {args.seed}", sep="\n")
    if faults:
        print(f"The terminals' notes and the log are in {home}")
        return 1
    shutil.rmtree(home, ignore_errors=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
