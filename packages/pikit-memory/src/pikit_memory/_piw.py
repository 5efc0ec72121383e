"""`piw`: Pi, with its sessions kept by workspace and not by path."""

import os
import sys
from itertools import takewhile
from pathlib import Path

from pikit_core import PikitError, find_pi, plural, printable

from ._handoff.artifacts import Artifacts
from ._workspace.bucket import bucket_of, follow_move
from ._workspace.identity import Workspace, declare, workspace_of

_HELP = """\
piw starts Pi with sessions that follow the project when it moves. It takes Pi's arguments, or one of these:

  piw init [--new] [PATH]   Make .pi/workspace-id. With --new, replace it, as for a copy that is to go its own way.
  piw id | dir | info       Print the id, the directory of its sessions, or both and more.
  piw handoff-init | handoff-dir | handoff-info
"""
_PI_COMMANDS = ("install", "remove", "uninstall", "update", "list", "config", "auth", "mcp")
_NEED_NO_BUCKET = {"--session-dir", "--no-session", "--help", "-h", "--version", "-v", "--list-models", "--export"}


def main() -> None:
    try:
        if (answer := _own_command(sys.argv[1:])) is not None:
            print(printable(answer))
        else:
            _start_pi(sys.argv[1:])
    except (PikitError, OSError) as error:
        sys.exit(f"piw: {printable(str(error))}")


def _own_command(arguments: list[str]) -> str | None:
    here = Path.cwd()
    match arguments:
        case ["init", "--help" | "-h"]:
            return _HELP
        case ["init", *rest] if len(paths := [each for each in rest if each != "--new"]) <= 1:
            if not (directory := Path(*paths)).is_dir():
                raise PikitError(f"{directory} is not a directory.")
            before = workspace_of(directory)
            workspace = _settle(declare(directory, new="--new" in rest))
            earlier = f"\nEarlier sessions, notes and handoffs stay under the id {before.id}."
            return _describe(workspace) + earlier * (before.declared and before.id != workspace.id)
        case ["id"]:
            return declare(here).id
        case ["dir"]:
            return str(bucket_of(declare(here)))
        case ["info"]:
            return _describe(declare(here))
        case ["handoff-dir"]:
            return str(Artifacts.prepared(here).directory)
        case ["handoff-init" | "handoff-info"]:
            return Artifacts.prepared(here).describe()
    return None


def _start_pi(arguments: list[str]) -> None:
    options = [*takewhile(lambda word: word != "--", arguments)]
    if {"--help", "-h"} & {*options[:1]}:
        print(_HELP, flush=True)
    if not ({*options[:1]} & {*_PI_COMMANDS} or {each.partition("=")[0] for each in options} & _NEED_NO_BUCKET):
        if "--agent-dir" in options[:-1]:
            os.environ["PI_CODING_AGENT_DIR"] = options[options.index("--agent-dir") + 1]
        arguments = ["--session-dir", str(bucket_of(_settle(declare(Path.cwd())))), *arguments]
    pi = find_pi()
    os.execvp(pi, [pi, *arguments])


def _settle(workspace: Workspace) -> Workspace:
    if workspace.news:
        print(printable(f"piw: {workspace.news}"), file=sys.stderr)
    if moved := follow_move(workspace, bucket_of(workspace)):
        print(printable(f"piw: {plural(moved, 'session')} followed the project to {workspace.root}."), file=sys.stderr)
    return workspace


def _describe(workspace: Workspace) -> str:
    return f"Workspace  {workspace.id}\nId file    {workspace.id_file}\nSessions   {bucket_of(workspace)}"
