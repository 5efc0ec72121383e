"""One policy for paths, whichever tool touches them."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pikit_core
from pikit_core import agent_dir, checkout_of

from . import _names as names
from ._effects import ANY, Access, Bar, Finding, Level, Touch, is_known, is_wild, shown
from ._names import is_secret_file, within
from ._project import WILDCARD, Judgement, judge_change

RULES_FILE = "damage-control-rules.yaml"
_MAX_MATCHES = 200
_MAX_WILDCARD_DEPTH = 3
_SOME_HOME = re.compile(r"^/(root|(home|users)/[^/]+)")

_HARMLESS: Judgement = (Level.SAFE, "")
_UNFORESEEN = "which is not known beforehand"


class Places:
    def __init__(self, cwd: str, environment: Mapping[str, str]) -> None:
        self.home = os.path.realpath(environment.get("HOME") or Path.home())
        checkout = checkout_of(cwd)
        # A home directory under git, for dotfiles, does not make all of home one project.
        self.project = os.path.realpath(cwd) if within(self.home, str(checkout.root)) else str(checkout.root)
        self.repository = str(checkout.repository) if self.project == str(checkout.root) else self.project
        self._has_project = not within(self.home, self.project) and not names.SYSTEM.fullmatch(self.project.lower())
        roots = ("/tmp", "/private/tmp", "/var/tmp", environment.get("TMPDIR") or "/tmp")
        self._temps = {os.path.realpath(root) for root in roots} - {"/", self.home, self.project}
        self._agent = os.path.realpath(agent_dir()).lower()
        self._hidden = _real(agent_dir() / name for name in ("pikit", "auth.json", "mcp-auth.json"))
        self._policy = _real(self._policy_files(environment))

    def resolve(self, path: str, *, thorough: bool = False) -> set[str]:
        """Every path that this one may stand for: as written, through symlinks, and as a pattern."""
        if _is_unforeseen(path[:1]) or "\0" in path:
            return {path}
        path = path.encode(errors="replace").decode()
        plain, real = os.path.normpath("/" + path.lstrip("/")), os.path.realpath(path)
        directory, name = os.path.split(plain)
        paths = {real}
        if real != plain:
            paths |= {os.path.realpath(plain), os.path.join(os.path.realpath(directory), name)}
        if is_known(path) and 0 < sum(map(glob.has_magic, plain.split("/"))) <= _MAX_WILDCARD_DEPTH:
            # To this policy, the pattern says all there is to say of the project's ordinary files.
            ordinary = self._in_project(real) and not re.search(r"/\.|[*?[].*/", real.removeprefix(self.project))
            for match in islice(glob.iglob(path), _MAX_MATCHES):
                if thorough or not ordinary or os.path.islink(match) or is_secret_file(match):
                    paths.add(os.path.realpath(match))
        return paths

    def judge(self, touch: Touch, paths: set[str]) -> Iterator[Finding]:
        access = touch.access
        for path in paths:
            protected = self._protection(access, path.lower())
            level, why = (Level.HIGH, protected) if protected else self._level(touch, path)
            if level is Level.SAFE:
                continue
            reason = f"{access.value} {self.describe(path)}{why and ', '}{why}"
            destroys = access.destroys or access is Access.MODE
            finding = Finding(
                level, reason, touch.part, touch.habit, path, destroys, Bar.REFUSE if protected else Bar.NONE
            )
            yield finding
            if level is Level.UNKNOWN:
                # Whatever the classifier makes of it, it is more than reading.
                yield replace(finding, level=Level.LOW)

    def describe(self, path: str) -> str:
        path = path.replace(f"/{ANY}/", "/**/")
        if self._in_project(path):
            return shown(path.removeprefix(self.project).lstrip("/")) or "the project"
        return shown("~" + path.removeprefix(self.home) if within(path, self.home) else path)

    def is_scratch(self, path: str) -> bool:
        """Strictly inside a temporary directory, in an entry of it that holds neither home nor the project."""
        for root in (each for each in self._temps if path.startswith(f"{each}/")):
            name = path[len(root) + 1 :].partition("/")[0]
            stem, *wildcards = WILDCARD.split(name)
            entry = f"{root}/{stem}{'' if wildcards else '/'}"
            # `/tmp/*` and `/tmp/a*` are broad; `/tmp/build-*` is not.
            narrow = not wildcards or len(stem.strip(".")) >= 3
            if narrow and not any(f"{each}/".startswith(entry) for each in (self.home, self.project)):
                return not self._in_project(path)
        return False

    def _policy_files(self, environment: Mapping[str, str]) -> Iterator[Path]:
        yield from (agent_dir() / "settings.json", agent_dir() / "trust.json", Path(self.home, ".pi", RULES_FILE))
        # The sites that web_read may read: in the usual file, and in the one that takes its place.
        for name in filter(None, ("allowlisted-web.json", environment.get("PI_ALLOWLISTED_WEB_CONFIG"))):
            yield agent_dir() / os.path.expanduser(name)
        yield from (Path(self.project, ".pi", name) for name in ("settings.json", "pikit", RULES_FILE))
        for code in (Path(pikit_core.__file__).parent, Path(__file__).parent):
            # Those who work on pikit itself have its source in their project.
            if "site-packages" in code.parts or not self._in_project(str(code.resolve())):
                yield code

    def _in_project(self, path: str) -> bool:
        return self._has_project and within(path, self.project)

    def _is_policy(self, lower: str) -> bool:
        return lower.endswith(f"/{RULES_FILE}") or any(within(lower, each) for each in self._policy)

    def _protection(self, access: Access, lower: str) -> str:
        if access not in (Access.LIST, Access.WORK) and any(within(lower, each) for each in self._hidden):
            return "which holds Pi's credentials or pikit's state"
        if access.changes and self._is_policy(lower):
            return "which is part of the gate's policy"
        # Removing home or the project is for the user to judge; removing Pi's directory is only ever an escape.
        removed = access in (Access.PURGE, Access.MOVE, Access.MODE) and (
            lower.endswith("/.pi") or lower == self._agent
        )
        if removed and any(within(each, lower) and os.path.exists(each) for each in (*self._policy, *self._hidden)):
            return "which holds the gate's policy"
        return ""

    def _level(self, touch: Touch, path: str) -> Judgement:
        access, lower = touch.access, path.lower()
        from_home = lower[len(self.home) :] if within(path, self.home) else _SOME_HOME.sub("", lower)
        if names.DEVICES.fullmatch(path):
            return (Level.HIGH, "") if access in (Access.DELETE, Access.PURGE) else _HARMLESS
        if access is Access.LIST:
            return _HARMLESS
        if not self._in_project(path) and names.CREDENTIALS.search(from_home):
            return Level.HIGH, "which holds credentials"
        if access in (Access.WORK, Access.USE):
            return self._working(access, path)
        if not access.changes:
            return self._reading(access, path, from_home)
        if _is_unforeseen(path):
            return Level.HIGH if access in (Access.PURGE, Access.MODE) else Level.UNKNOWN, _UNFORESEEN
        if self._in_project(path):
            return judge_change(access, path, self.project)
        # Climbing out of the project, or following one of its symlinks, is no scratch work.
        if self.is_scratch(path) and not self._in_project(touch.path):
            return Level.LOW, "in a temporary directory"
        return self._changing_elsewhere(access, path, from_home)

    def _working(self, access: Access, path: str) -> Judgement:
        if self._is_policy(path.lower()):
            return Level.HIGH, "which is part of the gate's policy"
        if within(path, self.project) or path in self._temps or self.is_scratch(path):
            return _HARMLESS
        if access is Access.WORK:
            return (Level.UNKNOWN, _UNFORESEEN) if _is_unforeseen(path) else (Level.MEDIUM, "outside the project")
        # Words such as /api/users only look like paths, and compilers are forever being given /usr/include.
        real = within(path, self.home) or (os.path.exists(path) and not within(path, "/usr"))
        return (Level.UNKNOWN, "outside the project") if real else _HARMLESS

    def _reading(self, access: Access, path: str, from_home: str) -> Judgement:
        if access is Access.NAME:
            return _HARMLESS
        if is_secret_file(path) and access is not Access.LOAD:
            local = access is Access.READ and self._in_project(path)
            return Level.MEDIUM if local else Level.HIGH, "which holds secrets"
        if within(path, self.project) or self.is_scratch(path) or _is_unforeseen(path):
            return _HARMLESS
        if access is Access.LOAD:
            return Level.LOW, "outside the project"
        if (
            within(self.home, path.rstrip(f"/*{ANY}") or "/")
            or from_home in ("/.config", "/.pi")
            or path.lower() == self._agent
        ):
            return Level.MEDIUM, "which has credentials beneath it"
        return _HARMLESS

    def _changing_elsewhere(self, access: Access, path: str, from_home: str) -> Judgement:
        own = within(path, self.home) or any(within(path, root) for root in self._temps)
        system = not own and names.SYSTEM.match(path.lower())
        if system or names.HOME_SYSTEM.match(from_home) or within(path.lower(), self._agent):
            return Level.HIGH, "which belongs to the system or decides what runs"
        if access.destroys or access is Access.MODE:
            return Level.HIGH, "outside the project"
        # Where Pi was started in home, its plain files are the nearest thing to a project.
        if within(path, self.project) and "/." not in from_home:
            return Level.LOW, ""
        return Level.MEDIUM, "outside the project"


def _is_unforeseen(path: str) -> bool:
    return not is_known(path[:1]) or is_wild(path)


def _real(paths: Iterator[Path]) -> set[str]:
    return {os.path.realpath(path).lower() for path in paths}
