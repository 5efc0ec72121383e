"""The gate's rules against the commands that the other packages add to `pikit`."""

import typer

from pikit_core._cli import app
from pikit_gate._effects import Level
from pikit_gate._policy import Policy


def leaves(command, words):
    if not hasattr(command, "list_commands") or not (names := command.list_commands(None)):
        return [words]
    return [leaf for name in names for leaf in leaves(command.get_command(None, name), f"{words} {name}")]


def test_every_pikit_command_is_rated(sandbox):
    with sandbox.environment():
        policy, commands = Policy(str(sandbox.project)), leaves(typer.main.get_command(app), "pikit")
        unknown = {each for each in commands if policy.judge_command(each).level is Level.UNKNOWN}
    assert "pikit worktree forget" in commands
    # These start a Pi, and are left to the classifier, as `pi` is.
    assert unknown == {"pikit demo", "pikit review", "pikit run"}
