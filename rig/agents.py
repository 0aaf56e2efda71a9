"""What the recorder knows of each CLI: how its states look, and which keys answer its dialogs."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from screen import BRACKETED_PASTE, CURSOR_VISIBLE, Screen

ENTER = "\r"
ESC = "\x1b"
DOWN = "\x1b[B"
BACKSPACE = "\x7f"
CTRL_A = "\x01"
CTRL_C = "\x03"
CTRL_E = "\x05"
CTRL_U = "\x15"


@dataclass(frozen=True)
class TrustDialog:
    pattern: str
    keys: tuple[str, ...]


@dataclass(frozen=True)
class Menu:
    """A slash command, the pop-up that typing it shows, and the picker that Enter then opens."""

    command: str
    popup: str
    picker: str | None


@dataclass(frozen=True)
class Agent:
    is_idle: Callable[[Screen], object]
    is_busy: Callable[[Screen], object]
    empty_box: str
    permission: str
    trust: TrustDialog | None
    menu: Menu
    failures_to_retry: int
    """How many failed requests in a row the `retry` step gives it."""
    warmup_seconds: float = 1
    deny: tuple[str, ...] = (ESC,)
    interrupt: tuple[str, ...] = (ESC,)
    newline: str = "\n"
    leave_shell_mode: str = BACKSPACE
    quit: str = "/exit"


AGENTS = {
    "claude": Agent(
        is_idle=lambda screen: screen.title[:1] not in "◐◑" and re.search("mode on(?!.*esc to)", screen.footer(3)),
        is_busy=lambda screen: screen.title.startswith(("◐", "◑")) or "esc to interrupt" in screen.footer(1),
        empty_box=r"^❯.*\n─{9}",
        permission="tab to amend",
        trust=TrustDialog(r"Trust this folder\?", keys=(DOWN, ENTER)),
        menu=Menu("/model", popup="Switch model", picker="Select model"),
        failures_to_retry=3,
    ),
    "codex": Agent(
        is_idle=lambda screen: re.match(r"[^⠀-⣿\[]|\[[a-z]", screen.title) and CURSOR_VISIBLE in screen.modes,
        is_busy=lambda screen: re.match(r"[⠀-⣿]", screen.title),
        empty_box="^› Ask Codex",
        permission="enter to confirm or esc",
        trust=TrustDialog(r"Trust this folder\?", keys=(ENTER,)),
        menu=Menu("/model", popup="choose what model", picker="Select Model"),
        failures_to_retry=7,
    ),
    "gemini": Agent(
        is_idle=lambda screen: "Ready" in screen.title and "workspace" in screen.footer(3),
        is_busy=lambda screen: screen.title.startswith(("✦", "⏲")),
        empty_box="Type your message",
        permission="Allow once",
        trust=TrustDialog("Do you trust the files", keys=(ENTER,)),
        menu=Menu("/model", popup="Manage model", picker="Select Model"),
        failures_to_retry=1,
        warmup_seconds=5,
        leave_shell_mode=ESC,
        quit="/quit",
    ),
    "opencode": Agent(
        is_idle=lambda screen: CURSOR_VISIBLE in screen.modes and "interrupt" not in screen.footer(3),
        is_busy=lambda screen: re.search(r"[⬝■]{8}", screen.footer(3)),
        empty_box="Ask anything",
        permission="Permission required",
        trust=None,
        menu=Menu("/models", popup="Switch model", picker="Select model"),
        failures_to_retry=2,
        interrupt=(ESC, ESC),
    ),
    "aider": Agent(
        is_idle=lambda screen: BRACKETED_PASTE in screen.modes and screen.cursor_row().startswith(">"),
        is_busy=lambda screen: BRACKETED_PASTE not in screen.modes,
        empty_box="^>$",
        permission=r"Run shell command\?[^:]*:\Z",
        trust=TrustDialog("No git repo found", keys=("n", ENTER)),
        menu=Menu("/mod", popup="/models", picker=None),
        failures_to_retry=4,
        deny=("n", ENTER),
        interrupt=(CTRL_C,),
        newline=ESC + ENTER,
    ),
}
