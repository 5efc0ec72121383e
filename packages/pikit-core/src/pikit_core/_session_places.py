"""Where session files are."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ._errors import SettingsError
from ._json_file import read_json
from ._paths import agent_dir, state_dir
from ._settings import settings_file


def remember_place(place: Path) -> None:
    """Note a session file or directory that Pi was given, which no setting would lead to."""
    place = place.resolve()
    # Children's transcripts are left out: their parents' sessions have what they spent.
    known = place.is_relative_to(state_dir().resolve()) or _default().resolve() in (place.parent, place.parent.parent)
    if not known and str(place) not in _remembered():
        with (state_dir() / "session-places.jsonl").open("a") as file:
            file.write(f"{json.dumps(str(place))}\n")


def session_files(cwd: Path) -> dict[str, os.stat_result]:
    """In Pi's default directory, in those that the environment and the settings name, and in remembered places."""
    named = [os.environ.get("PI_CODING_AGENT_SESSION_DIR")]
    for file in (settings_file(), settings_file(cwd)):
        with suppress(SettingsError):
            named.append(read_json(file).get("sessionDir"))
    for directory in (cwd / os.path.expanduser(each) for each in named if each and isinstance(each, str)):
        if directory.is_dir():
            # Or an index that is refreshed from another directory would drop them.
            remember_place(directory)
    buckets = [each.path for each in _list(_default()) if each.is_dir()]
    places = map(os.path.realpath, [str(_default()), *buckets])
    found = {}
    for place in dict.fromkeys([*places, *_remembered()]):
        for path in [place] if place.endswith(".jsonl") else [each.path for each in _list(place)]:
            if path.endswith(".jsonl"):
                with suppress(OSError):
                    found[path] = os.stat(path)
    return found


def _default() -> Path:
    return agent_dir() / "sessions"


def _list(directory: str | Path) -> list[os.DirEntry[str]]:
    with suppress(OSError):
        return [*os.scandir(directory)]
    return []


def _remembered() -> Iterator[str]:
    with suppress(FileNotFoundError), (state_dir() / "session-places.jsonl").open() as lines:
        for line in lines:
            with suppress(ValueError):
                # A later format would be an object.
                if isinstance(place := json.loads(line), str):
                    yield place
