"""Writes the fixture of this release. It runs only when named: see docs/formats.md."""

import json
from importlib.metadata import entry_points

from pikit_core.testing import save_stored


def test_write(sandbox):
    sandbox.run("pikit", "config", "set", "autoRouter.efforts.high.models", '["scripted/default"]')
    # Unlike `pikit config show`, this has the keys that are not set.
    features = [point.load() for point in entry_points(group="pikit.features")]
    values = {each.settings.name: each.read_settings(sandbox.project).model_dump(mode="json") for each in features}
    text = json.dumps({key: values[key] for key in sorted(values) if values[key]}, indent=2)
    sandbox.write(sandbox.home / "settings.json", f"{text}\n")
    save_stored(sandbox, __file__, "settings.json")
