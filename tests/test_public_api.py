"""Every public name of core is on a page, and features import no other."""

import ast
import importlib
import inspect
import pkgutil
import re
import tomllib
from pathlib import Path

import pikit_core
from pikit_core.supervision import Supervisor

ROOT = Path(__file__).parents[1]
PAGES = "".join((ROOT / "docs" / name).read_text() for name in ("feature-api.md", "testing.md"))
DOCUMENTED = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]*`", PAGES, re.DOTALL))))
FOUND = (each.name for each in pkgutil.iter_modules(pikit_core.__path__, "pikit_core."))
MODULES = {name: importlib.import_module(name) for name in ("pikit_core", *FOUND) if "._" not in name}


def public(names):
    return {name for name in names if not name.startswith("_")}


def names_in(module):
    """Its `__all__`, or else what it defines."""
    if hasattr(module, "__all__"):
        return {*module.__all__}
    body = ast.parse(inspect.getsource(module)).body
    targets = [each for node in body for each in getattr(node, "targets", [getattr(node, "target", node)])]
    return public(getattr(each, "name", getattr(each, "id", "_")) for each in targets)


def test_every_public_name_is_documented():
    for name, module in MODULES.items():
        assert name in PAGES
        assert all(hasattr(module, each) for each in names_in(module))
        assert not names_in(module) - DOCUMENTED, name
    for each in (pikit_core.Session, pikit_core.Feature, pikit_core.Agent, Supervisor):
        attributes = re.findall(r"self\.(\w+)(?::.*?)? = ", inspect.getsource(each.__init__))
        assert not public([*vars(each), *attributes]) - DOCUMENTED, each


def test_features_import_only_public_names():
    offered = {name: names_in(module) for name, module in MODULES.items()}
    offered["pikit_core"] |= {name.partition(".")[2] for name in MODULES}
    for file in ROOT.glob("packages/*/src/**/*.py"):
        for statement in re.findall(r"(?m)^ *(from pikit_core\S* import (?:\([^)]*\)|.*))", file.read_text()):
            (node,) = ast.parse(statement).body
            assert {each.name for each in node.names} <= offered.get(node.module, set()), (file, statement)


def test_features_have_one_layout_and_no_public_module():
    for source in ROOT.glob("packages/*/src/pikit_*"):
        if (name := source.name.removeprefix("pikit_")) != "core":
            project = tomllib.loads((source.parents[1] / "pyproject.toml").read_text())["project"]
            assert project["entry-points"]["pikit.features"] == {name: f"{source.name}:feature"}
            assert not public(file.name for file in source.glob("*.py")), name
            assert (source / "_demo.py").exists()
            assert any(source.parents[1].glob("tests/test_*.py"))
