"""Which fixers a project has configured for a file, and where their programs are. It blocks."""

import hashlib
import json
import os
import re
import shutil
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pikit_core import SettingsError, one_line

from .._settings import OwnFixer

_SCRIPTS = ".js .jsx .mjs .cjs .ts .tsx .mts .cts"
_PROGRAM_DIRECTORIES = ("node_modules/.bin", ".venv/bin", "venv/bin")
# Ruff's configuration serves its linter too, and its formatter needs none, so these tell whether that is in use.
_TASK_FILES = """
    pyproject.toml .pre-commit-config.y*ml lefthook.y*ml Makefile justfile Justfile Taskfile.y*ml noxfile.py tox.ini
    .gitlab-ci.yml .github/workflows/*.y*ml
"""
_RUFF_FORMAT = re.compile(r"""^[^#\n]*\bruff[ .,"'-]{1,4}format\b""", re.MULTILINE)


@dataclass(frozen=True)
class Fixer:
    program: str
    extensions: str
    configs: str
    """Globs. `FILE:a.b` is a table within a file, and `FILE:` one whose content does not matter."""
    commands: tuple[str, ...]


_BLACK = Fixer("black", ".py .pyi", "pyproject.toml:tool.black", ("--quiet",))
_RUFF_FORMATTER = Fixer("ruff", "", ".ruff.toml:format ruff.toml:format pyproject.toml:tool.ruff.format", ())
# Linters come before formatters, which tidy what those leave.
_KNOWN = (
    Fixer("eslint", f"{_SCRIPTS} .vue .svelte", "eslint.config.* .eslintrc* package.json:eslintConfig", ("--fix",)),
    Fixer(
        "biome", f"{_SCRIPTS} .json .jsonc .css", "biome.json biome.jsonc", ("check --write --no-errors-on-unmatched",)
    ),
    Fixer(
        "prettier",
        f"{_SCRIPTS} .vue .json .jsonc .css .scss .less .html .md .mdx .yaml .yml",
        ".prettierrc* prettier.config.* package.json:prettier",
        ("--write --ignore-unknown",),
    ),
    Fixer(
        "ruff",
        ".py .pyi",
        ".ruff.toml ruff.toml pyproject.toml:tool.ruff",
        ("check --fix-only --force-exclude --no-cache", "format --force-exclude --no-cache"),
    ),
    Fixer("isort", ".py .pyi", ".isort.cfg pyproject.toml:tool.isort", ("--filter-files",)),
    _BLACK,
    Fixer("gofmt", ".go", "go.mod:", ("-w",)),
    Fixer("clang-format", ".c .h .cc .cpp .hpp", ".clang-format", ("-i",)),
)


@dataclass(frozen=True)
class Job:
    name: str
    commands: tuple[tuple[str, ...], ...]
    cwd: Path
    config: Path | None = None
    """None for one from the settings, which needs no approval."""
    terms: str = ""
    """What the user approves."""


def jobs_for(
    files: Sequence[Path], root: Path, own: Sequence[OwnFixer], warn: Callable[[str], object] = lambda _text: None
) -> dict[Job, list[Path]]:
    """One from the settings takes the place of those that would be found."""
    jobs: defaultdict[Job, list[Path]] = defaultdict(list)
    left = [*files]
    for fixer in own:
        if matching := [file for file in files if file.suffix.lower() in fixer.extensions]:
            jobs[Job(Path(fixer.command[0]).name, (tuple(fixer.command),), root)] = matching
            left = [file for file in left if file not in matching]
    config_in, job_at, formats = cache(_config_in), cache(_job), cache(_ruff_formats)
    for known in _KNOWN:
        for file in (each for each in left if each.suffix.lower() in known.extensions.split()):
            try:
                found = next(filter(None, (config_in(known, each) for each in _up_to(root, file.parent))), None)
                lint_only = known.program == "ruff" and not formats(file.parent, root)
            except SettingsError as error:
                warn(str(error))
                continue
            if found and (job := job_at(known, *found, root, lint_only)):
                jobs[job].append(file)
    return jobs


def _up_to(root: Path, start: Path) -> Iterator[Path]:
    return (each for each in (start, *start.parents) if each.is_relative_to(root))


def _config_in(fixer: Fixer, directory: Path) -> tuple[Path, str] | None:
    for pattern, in_part, table in (each.partition(":") for each in fixer.configs.split()):
        for file in sorted(directory.glob(pattern)):
            try:
                text = file.read_text("utf-8-sig")
                if not table:
                    return file, "" if in_part else text
                values = tomllib.loads(text) if file.suffix == ".toml" else json.loads(text)
                for key in table.split("."):
                    values = values[key]
                return file, json.dumps(values, default=str)
            except ValueError as error:
                problem = f"{file} cannot be read ({one_line(str(error))}), so its fixers were not run. Correct it."
                raise SettingsError(problem) from error
            except (OSError, LookupError, TypeError):
                continue
    return None


def _ruff_formats(directory: Path, root: Path) -> bool:
    places = [*_up_to(root, directory)]
    if any(_config_in(_BLACK, each) for each in places):
        return False
    tasks = (file for each in places for pattern in _TASK_FILES.split() for file in each.glob(pattern))
    return any(_config_in(_RUFF_FORMATTER, each) for each in places) or any(map(_runs_ruff_format, tasks))


def _runs_ruff_format(file: Path) -> bool:
    with suppress(OSError):
        return bool(_RUFF_FORMAT.search(file.read_text(errors="replace")))
    return False


def _job(fixer: Fixer, config: Path, settings: str, root: Path, lint_only: bool) -> Job | None:
    """Only a program that is installed. Nothing is run through npx or uvx, which would download it."""
    places = [str(directory / each) for directory in _up_to(root, config.parent) for each in _PROGRAM_DIRECTORIES]
    on_path = [each for each in os.get_exec_path() if os.path.isabs(each)]
    if not (program := shutil.which(fixer.program, path=os.pathsep.join([*places, *on_path]))):
        return None
    shown, path = program, Path(program)
    if path.is_relative_to(root):
        # The model can write there too.
        shown = f"{path.relative_to(root)} (sha256 {hashlib.sha256(path.read_bytes()).hexdigest()[:16]})"
    commands = tuple((program, *each.split()) for each in fixer.commands[: 1 if lint_only else None])
    # Prettier finds a file's configuration from the file, but what to ignore only where it runs.
    ignoring = (each for each in _up_to(root, config.parent) if (each / ".prettierignore").exists())
    cwd = next(ignoring, config.parent) if fixer.program == "prettier" else config.parent
    return Job(fixer.program, commands, cwd, config, f"Program: {shown}\n{settings}")
