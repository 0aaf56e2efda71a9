"""What the recorder knows of each CLI: how its states look, and which keys answer its dialogs."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from screen import BRACKETED_PASTE, CURSOR_VISIBLE, Screen

ENTER = "\r"
ESC = "\x1b"
DOWN = "\x1b[B"
TAB = "\t"
BACKSPACE = "\x7f"
CTRL_A = "\x01"
CTRL_C = "\x03"
CTRL_E = "\x05"
CTRL_U = "\x15"


@dataclass(frozen=True)
class TrustDialog:
    pattern: str
    keys: tuple[str, ...]
    needs_file: str | None = None
    """It asks only if the working directory has this file."""


@dataclass(frozen=True)
class Menu:
    """A slash command, the pop-up that typing it shows, and the picker that Enter then opens."""

    command: str
    popup: str
    picker: str | None
    keeps_focus: bool = False
    """After the picker has closed, the box takes no keys until it is clicked."""


@dataclass(frozen=True)
class Agent:
    is_idle: Callable[[Screen], object]
    is_busy: Callable[[Screen], object]
    empty_box: str
    permission: str
    trust: TrustDialog | None
    menu: Menu
    failures_to_retry: int
    """How many failed requests in a row the `retry` step gives it. With 0, it does not retry."""
    warmup_seconds: float = 1
    approve: str = ENTER
    deny: tuple[str, ...] = (ESC,)
    interrupt: tuple[str, ...] = (ESC,)
    newline: str = "\n"
    clear_paste: tuple[str, ...] = (CTRL_C,)
    shell_mode: str | None = r"(?i)shell mode|┃  Shell|^> !$"
    """What the screen shows after a lone "!", if that would run the line in a shell."""
    leave_shell_mode: str = BACKSPACE
    toggle_focus: str | None = None
    """The key that moves the focus from the box to the transcript, and back."""
    quit: str = "/exit"


def has_cursor(screen: Screen) -> bool:
    return CURSOR_VISIBLE in screen.modes


def shows(screen: Screen, pattern: str) -> bool:
    return bool(re.search(pattern, screen.text(), re.MULTILINE))


def crush_works(screen: Screen) -> bool:
    return screen.footer(1).startswith(" esc ")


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
    "qwen": Agent(
        is_idle=lambda screen: screen.title.startswith("Qwen") and has_cursor(screen),
        is_busy=lambda screen: screen.title.startswith("◐"),
        empty_box="Type your message",
        permission="Yes, allow once",
        trust=TrustDialog("Do you trust this folder", keys=(ENTER,)),
        menu=Menu("/model", popup="Switch the model", picker="Select Model"),
        failures_to_retry=2,
        warmup_seconds=3,
        leave_shell_mode=ESC,
        quit="/quit",
    ),
    "crush": Agent(
        is_idle=lambda screen: has_cursor(screen) and "ctrl+p commands" in screen.footer(1) and not crush_works(screen),
        is_busy=crush_works,
        empty_box="^   > Ready",
        permission="Permission Required",
        trust=TrustDialog("Would you like to initialize", keys=("n",), needs_file="main.py"),
        menu=Menu("/model", popup="Switch Model", picker="Large Task"),
        failures_to_retry=0,
        interrupt=(ESC, ESC),
        clear_paste=(CTRL_U, BACKSPACE) * 5,
        shell_mode=None,
        toggle_focus=TAB,
        quit="/quit",
    ),
    "copilot": Agent(
        is_idle=lambda screen: has_cursor(screen) and "Manual Approval" in screen.footer(2),
        is_busy=lambda screen: re.match(" [○◎◉●] ", screen.footer(1)),
        empty_box="^(╻▄+\n┃|─+\n❯)$",
        permission="Do you want to run this command",
        trust=TrustDialog("Confirm folder trust", keys=(ENTER,)),
        menu=Menu("/model", popup="Set the model", picker="Search models"),
        failures_to_retry=2,
        warmup_seconds=3,
        interrupt=(ESC, ESC),
        newline=ESC + ENTER,
        shell_mode=r"\bShell ·",
    ),
    "pi": Agent(
        is_idle=lambda screen: "mock-main" in screen.footer(1) and not shows(screen, "^── [⠀-⣿]|^ ↑↓ navigate"),
        is_busy=lambda screen: shows(screen, "^── [⠀-⣿]"),
        empty_box="^─+\n\n─+$",
        permission="Run this command",
        trust=TrustDialog("Trust project folder", keys=(ENTER,), needs_file=".pi/settings.json"),
        menu=Menu("/model", popup="opens selector", picker="Model Name:"),
        failures_to_retry=3,
        shell_mode="^!$",
        quit="/quit",
    ),
    "cline": Agent(
        is_idle=lambda screen: has_cursor(screen) and shows(screen, "─\n *❯") and not shows(screen, "^ [⠀-⣿] "),
        is_busy=lambda screen: shows(screen, "^ [⠀-⣿] "),
        empty_box="❯ What can I do",
        permission="Approve tool call",
        trust=None,
        menu=Menu("/model", popup="Switch model", picker="Set Model ID", keeps_focus=True),
        failures_to_retry=2,
        warmup_seconds=3,
        approve="y",
        shell_mode=None,
        quit="/quit",
    ),
}
