"""Writes the HOME for one launch of a CLI, and prints its variables and its program for `env`, each ended by a NUL.

Usage: prepare.py AGENT LAUNCH_ID

README.md describes the set-up folder that $AGENT_RIG_SETUP names.
"""

import json
import os
import shutil
import sys
import tempfile
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli_w
import yaml

import defaults

READERS: dict[str, Callable[[str], Any]] = {".json": json.loads, ".toml": tomllib.loads, ".yml": yaml.safe_load}
WRITERS: dict[str, Callable[[Any], str]] = {
    ".json": json.dumps,
    ".toml": tomli_w.dumps,
    ".yml": yaml.safe_dump,
    ".js": str,
    "": str,
}


class SetupError(Exception):
    """The set-up folder cannot be used."""


@dataclass(frozen=True)
class Setup:
    """What one launch adds to the rig's defaults."""

    home: Path | None = None
    env: dict[str, str | None] = field(default_factory=dict)
    name: str | None = None


def read(path: Path) -> Any:
    try:
        return READERS[path.suffix](path.read_text())
    except (ValueError, yaml.YAMLError) as error:
        raise SetupError(f"{path}: {error}") from error


def read_setup(folder: Path) -> Setup:
    home, launch = folder / "home", folder / "launch.json"
    if not (home.is_dir() or launch.exists()):
        raise SetupError(f"the set-up folder {folder} needs a folder `home` or a file `launch.json`")
    options = read(launch) if launch.exists() else {}
    if unknown := options.keys() - {"env", "name"}:
        raise SetupError(f"{launch}: the keys are `env` and `name`, not {sorted(unknown)}")
    return Setup(home=home if home.is_dir() else None, **options)


def merge(base: Any, over: Any) -> Any:
    """Tables merge key by key, a null removes its key, and any other value replaces the one beneath."""
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    merged = dict(base)
    for key, value in over.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge(base.get(key), value)
    return merged


def make_home(agent: str) -> Path:
    if kept := os.environ.get("AGENT_RIG_KEEP_HOME"):
        home = Path(kept, agent)
    else:
        home = Path(tempfile.mkdtemp(prefix=f"{agent}-", dir=os.environ["AGENT_RIG_RUN"]))
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    return home


def write_files(home: Path, settings: dict[str, Any], setup: Setup) -> None:
    if setup.home:
        shutil.copytree(setup.home, home, dirs_exist_ok=True)
    for name, value in settings.items():
        if setup.home and (setup.home / name).exists() and Path(name).suffix in READERS:
            value = merge(value, read(setup.home / name))
        path = home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(WRITERS[path.suffix](value))


def common_env(home: Path, installed: Path) -> dict[str, str]:
    env = {
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "PATH": f"{installed.parent}:{os.environ['AGENT_RIG_NODE_DIR']}:/usr/local/bin:/usr/bin:/bin",
        "SHELL": "/bin/bash",
        "TERM": "xterm-256color",
        "LANG": "C.UTF-8",
        "DO_NOT_TRACK": "1",
    }
    passed = {"TERM", "COLORTERM", "TERM_PROGRAM", *os.environ.get("AGENT_RIG_PASS", "").split()}
    for name, value in os.environ.items():
        if value and (name in passed or name.startswith("NEXUS_")):
            env[name] = value
    return env


def under_name(installed: Path, name: str) -> Path:
    """A hard link to the program, so that its process name, argv and executable all have the other name.

    It stands beside the original, because a script finds its modules from its own path.
    """
    if "/" in name:
        raise SetupError(f"the name {name} must be a file name, with no folder")
    original = installed.resolve()
    renamed = original.with_name(name)
    try:
        renamed.hardlink_to(original)
    except FileExistsError:
        if not renamed.samefile(original):
            raise SetupError(f"the name {name} is taken by another file in {original.parent}") from None
    return renamed


def prepare(agent: str, launch_id: str) -> list[str]:
    folder = os.environ.get("AGENT_RIG_SETUP")
    setup = read_setup(Path(folder)) if folder else Setup()
    launch = defaults.Launch(
        home=make_home(agent),
        cache=Path(os.environ["AGENT_RIG_HOME"], agent, "cache"),
        cwd=os.getcwd(),
        url=f"{os.environ['AGENT_RIG_URL']}/{agent}/{launch_id}",
        trusted=not os.environ.get("AGENT_RIG_UNTRUSTED"),
    )
    own = defaults.BY_AGENT[agent](launch)
    write_files(launch.home, own.settings, setup)

    installed = Path(os.environ["AGENT_RIG_HOME"], agent, "bin", agent)
    env = merge(common_env(launch.home, installed) | own.env, setup.env)
    program = str(under_name(installed, setup.name)) if setup.name else agent
    return [*(f"{name}={value}" for name, value in env.items()), program]


def main() -> None:
    agent, launch_id = sys.argv[1:]
    try:
        words = prepare(agent, launch_id)
    except SetupError as error:
        sys.exit(f"{agent}: {error}")
    print(*words, sep="\0", end="\0")


if __name__ == "__main__":
    main()
