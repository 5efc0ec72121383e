"""The web package's fixtures, for tests of the whole kit."""

import importlib.util
from pathlib import Path

_spec = importlib.util.spec_from_file_location(
    "web", Path(__file__).parents[1] / "packages/pikit-web/tests/conftest.py"
)
_spec.loader.exec_module(_fixtures := importlib.util.module_from_spec(_spec))
web, chromium = _fixtures.web, _fixtures.chromium
