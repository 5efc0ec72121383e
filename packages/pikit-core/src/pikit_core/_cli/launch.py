"""`pikit run` and `pikit demo`."""

import os
import sys
from typing import Annotated

import typer

from .._pi import find_pi
from .._registry import extension_options


def run() -> None:
    """Start Pi with the installed features, without registering them.

    Begin with -f NAME or -f FILE.py, once or more, to have only those. All other arguments go to Pi.
    """
    # As typed, because a parser would take Pi's `--` and its prompts for options of ours.
    features, arguments = [], sys.argv[sys.argv.index("run") + 1 :]
    while len(arguments) > 1 and arguments[0] in ("-f", "--feature"):
        features.append(arguments[1])
        arguments = arguments[2:]
    options = extension_options(features)
    pi = find_pi()
    os.execvp(pi, [pi, *options, *arguments])


def demo(
    names: Annotated[
        list[str] | None,
        typer.Argument(help="Only these steps: a feature's name, or a story's. Default: all.", show_default=False),
    ] = None,
    tour: Annotated[bool, typer.Option("--tour", help="Play the tour and print it, as without a terminal.")] = False,
) -> None:
    """Try the features in real Pi, on a scripted offline model. Needs no API key and changes no settings."""
    from .._demo import open_demo, play_tour

    interactive = sys.stdin.isatty() and sys.stdout.isatty() and not tour
    raise typer.Exit((open_demo if interactive else play_tour)(names or []))
