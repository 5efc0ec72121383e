"""Finding the demo's steps, and making a sandbox ready for them."""

import pkgutil
from collections.abc import Iterable, Sequence
from importlib.metadata import entry_points

from .._errors import FeatureError
from .._sources import feature_name, installed_sources
from ..testing import DemoStep, Sandbox, say


def find_steps(names: Sequence[str] = ()) -> dict[str, DemoStep]:
    """Those with these names; or all, with the stories first."""
    targets = {name: source.load().demo for name, source in installed_sources().items()}
    own = {name: pkgutil.resolve_name(target) for name, target in targets.items() if target}
    stories = {point.name: point.load() for point in entry_points(group="pikit.stories")}
    steps = {name: story for name, story in stories.items() if own.keys() >= set(story.builds_on)} | own
    if unknown := [name for name in names if feature_name(name) not in steps]:
        raise FeatureError(f"The demo has no step called {', '.join(unknown)}. It has: {', '.join(steps)}.")
    return {name: steps[name] for name in map(feature_name, names or steps)}


def prepare(sandbox: Sandbox, steps: Iterable[DemoStep]) -> None:
    sandbox.model.default = lambda request: say(f"[scripted] This canned reply came from {request.model}.")
    sandbox.write("README.md", "# A scratch project\n")
    for command in (["init"], ["add", "."], ["commit", "--message", "Start"]):
        sandbox.run("git", *command)
    known = find_steps()
    needed = [each for step in steps for each in (*(known[name] for name in step.builds_on), step)]
    for step in dict.fromkeys(needed):
        step.prepare(sandbox)
