"""A terminal emulator that answers queries: pyte, with the parts that it lacks."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pyte
from pyte.screens import Char, StaticDefaultDict

SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P_^][^\x07\x1b]*(?:\x07|\x1b\\)")
UNFINISHED = re.compile(r"\x1b(?:\[[0-?]*[ -/]*|[\]P_^][^\x07\x1b]*\x1b?)?\Z")
VARIATION_SELECTOR = re.compile("[\ufe00-\ufe0f]")
FIXED_REPLIES = {"\x1b[c": "\x1b[?62;22c", "\x1b[0c": "\x1b[?62;22c", "\x1b[>c": "\x1b[>1;10;0c", "\x1b[5n": "\x1b[0n"}

AUTOWRAP = 7
CURSOR_VISIBLE = 25
ALTERNATE_SCREEN = 1049
BRACKETED_PASTE = 2004
KNOWN_MODES = {1, CURSOR_VISIBLE, 1000, 1002, 1003, 1004, 1006, ALTERNATE_SCREEN, BRACKETED_PASTE, 2026}


@dataclass(frozen=True)
class Features:
    """How the terminal answers queries."""

    kitty: bool = False
    """The kitty keyboard protocol."""
    status: bool = False
    """OSC 7501, program status."""
    light: bool = False
    """Its colours are dark on light."""


@dataclass(frozen=True)
class SavedScreen:
    lines: dict[int, StaticDefaultDict[int, Char]]
    x: int
    y: int


def pyte_handles(sequence: str) -> bool:
    return sequence[1] == "[" and sequence[-1] in "mHfABCDEFGJKLMPXdr@" and sequence[2] not in "?<>="


def sgr_for_pyte(sequence: str) -> str:
    """Drops underline colours and sub-parameters, which pyte misreads. It has no dim, so that is stored as blink."""
    kept: list[str] = []
    parameters = iter(sequence[2:-1].split(";"))
    for parameter in parameters:
        if parameter in ("38", "48", "58"):
            kind = next(parameters, "")
            values = [next(parameters, "0") for _ in range(3 if kind == "2" else 1)]
            if parameter != "58":
                kept += [parameter, kind, *values]
        elif ":" not in parameter:
            kept.append({"2": "5", "22": "22;25"}.get(parameter, parameter))
    return f"\x1b[{';'.join(kept)}m" if kept else ""


class Screen:
    def __init__(self, cols: int, rows: int, features: Features, reply: Callable[[str], None]) -> None:
        self.grid = pyte.Screen(cols, rows)
        self.stream = pyte.Stream(self.grid)
        self.features = features
        self.reply = reply
        self.title = ""
        self.modes = {CURSOR_VISIBLE}
        self.key_flags = [0]
        self.unfinished = ""
        self.primary: SavedScreen | None = None

    def feed(self, text: str) -> None:
        # At a variation selector, pyte drops the rest of the text.
        text = self.unfinished + VARIATION_SELECTOR.sub("", text)
        self.unfinished = ""
        if tail := UNFINISHED.search(text):
            self.unfinished = tail[0]
            text = text[: tail.start()]
        for_pyte: list[str] = []
        position = 0
        for match in SEQUENCE.finditer(text):
            for_pyte.append(text[position : match.start()])
            position = match.end()
            sequence = match[0]
            if pyte_handles(sequence):
                for_pyte.append(sgr_for_pyte(sequence) if sequence.endswith("m") else sequence)
            else:
                self.stream.feed("".join(for_pyte))
                for_pyte.clear()
                self.handle(sequence)
        self.stream.feed("".join(for_pyte) + text[position:])

    def handle(self, sequence: str) -> None:
        if answer := self.answer_to(sequence):
            self.reply(answer)
        elif match := re.match(r"\x1b\][02];([^\x07\x1b]*)", sequence):
            self.title = match[1]
        elif self.features.kitty and (match := re.match(r"\x1b\[>(\d*)u", sequence)):
            self.key_flags.append(int(match[1] or 0))
        elif re.match(r"\x1b\[<\d*u", sequence):
            self.key_flags = self.key_flags[:-1] or [0]
        elif match := re.match(r"\x1b\[\?([\d;]+)([hl])", sequence):
            for mode in match[1].split(";"):
                self.set_mode(int(mode), is_on=match[2] == "h")
        elif match := re.match(r"\x1b\[(\d*)([ST])", sequence):
            self.scroll(int(match[1] or 1), up=match[2] == "S")
        elif sequence == "\x1b[s":
            self.grid.save_cursor()
        elif sequence == "\x1b[u":
            self.grid.restore_cursor()

    def answer_to(self, query: str) -> str | None:
        if query == "\x1b[6n":
            cursor = self.grid.cursor
            return f"\x1b[{cursor.y + 1};{min(cursor.x + 1, self.grid.columns)}R"
        if match := re.match(r"\x1b\](1[01]);\?", query):
            text, background = ("1111", "ffff") if self.features.light else ("dddd", "1111")
            shade = text if match[1] == "10" else background
            return f"\x1b]{match[1]};rgb:{shade}/{shade}/{shade}\x1b\\"
        if match := re.match(r"\x1b\[\?(\d+)\$p", query):
            mode = int(match[1])
            when_off = 2 if mode in KNOWN_MODES else 0
            return f"\x1b[?{mode};{1 if mode in self.modes else when_off}$y"
        if self.features.status and query.startswith("\x1b]7501;?"):
            return query
        if self.features.kitty and re.match(r"\x1b\[\?\d*u", query):
            return f"\x1b[?{self.key_flags[-1]}u"
        return FIXED_REPLIES.get(query)

    def set_mode(self, mode: int, is_on: bool) -> None:
        if is_on:
            self.modes.add(mode)
        else:
            self.modes.discard(mode)
        if mode == AUTOWRAP:
            self.stream.feed("\x1b[?7h" if is_on else "\x1b[?7l")
        elif mode == ALTERNATE_SCREEN and is_on and not self.primary:
            self.primary = SavedScreen(dict(self.grid.buffer), self.grid.cursor.x, self.grid.cursor.y)
            self.grid.buffer.clear()
        elif mode == ALTERNATE_SCREEN and not is_on and self.primary:
            self.grid.buffer.clear()
            self.grid.buffer.update(self.primary.lines)
            self.grid.cursor.x = self.primary.x
            self.grid.cursor.y = self.primary.y
            self.primary = None

    def scroll(self, lines: int, up: bool) -> None:
        """pyte scrolls only when the cursor moves past a margin, so the cursor goes there and back."""
        top, bottom = self.grid.margins or (0, self.grid.lines - 1)
        cursor_y = self.grid.cursor.y
        self.grid.cursor.y = bottom if up else top
        for _ in range(lines):
            if up:
                self.grid.index()
            else:
                self.grid.reverse_index()
        self.grid.cursor.y = cursor_y

    def resize(self, cols: int, rows: int) -> None:
        self.grid.set_margins()
        # The cursor's line stays on the screen.
        overhang = max(0, self.grid.cursor.y + 1 - rows)
        self.scroll(overhang, up=True)
        self.grid.cursor.y -= overhang
        for y in range(rows, self.grid.lines):
            self.grid.buffer.pop(y, None)
        self.grid.lines = rows
        self.grid.resize(rows, cols)

    def row(self, y: int) -> str:
        cells = self.grid.buffer[y]
        return "".join([cells[x].data for x in range(self.grid.columns)]).rstrip()

    def cursor_row(self) -> str:
        return self.row(self.grid.cursor.y)

    def text(self) -> str:
        return "\n".join(self.row(y) for y in range(self.grid.lines)).rstrip()

    def footer(self, lines: int) -> str:
        return "\n".join(self.text().split("\n")[-lines:])
