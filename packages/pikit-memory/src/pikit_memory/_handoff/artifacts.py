"""A workspace's handoff artifacts: plain Markdown, in a place that other agents' harnesses can read too."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

from pikit_core import PikitError, check_version, edit_json, one_line, read_json

from .._files import encoded, home_from, make_private, now, read_bytes, read_text, slug_of, turn_in, write_private
from .._secrets import refuse_secrets
from .._vocabulary import ARTIFACT_KINDS, ArtifactKind
from .._workspace.identity import Workspace, declare, workspace_of

MAX_BYTES = 1024 * 1024
AUTHOR = "pi"
_VERSION = 1
_VERSIONS_KEPT = 20
_MAX_LISTED = 200


def kind_named(word: str) -> ArtifactKind:
    if kind := next((each for each in ARTIFACT_KINDS if word.lower() in (each, f"{each}s")), None):
        return kind
    raise PikitError(f"{one_line(word, 40)!r} is not a kind of artifact. Use one of: {', '.join(ARTIFACT_KINDS)}.")


def checked_slug(text: str | None) -> str:
    """Scripts other than Latin keep their letters."""
    text = (text or "").strip()
    if not (slug := slug_of(text, 80) if text.isascii() else "-".join(re.findall(r"\w+", text.lower()))[:50]):
        raise PikitError("Give a slug: a short name for the work, such as login-fix.")
    return slug


def slug_in(path: Path) -> str:
    """What comes before the kind. Other tools write slugs with dots, as in v1.2."""
    return re.split(rf"(?i)\.(?:{'|'.join(ARTIFACT_KINDS)}|review-request)\.|\.md$", path.name)[0]


class Artifacts:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.home = home_from("AGENT_HANDOFF_HOME", Path.home() / ".agent-handoff")
        self.directory = self.home / "workspaces" / workspace.id
        self._about = self.directory / "workspace.json"

    @classmethod
    def existing(cls, cwd: Path) -> "Artifacts":
        """For reading, which leaves the project as it is."""
        return cls(workspace_of(cwd))

    @classmethod
    def prepared(cls, cwd: Path) -> "Artifacts":
        """With the workspace's id file and all the folders made."""
        self = cls(workspace := declare(cwd))
        with self._changing():
            for kind in ARTIFACT_KINDS:
                make_private(self.folder(kind))
            facts = {
                "workspace_id": workspace.id,
                "workspace_root": str(workspace.root),
                "workspace_id_file": str(workspace.id_file),
                "handoff_home": str(self.home),
                "handoff_dir": str(self.directory),
            }
            with edit_json(self._about) as values:
                if not facts.items() <= values.items():
                    values.update(facts, updated_at=now(), version=values.get("version", _VERSION))
        return self

    def folder(self, kind: ArtifactKind) -> Path:
        return self.directory / (kind if kind == "archive" else f"{kind}s")

    def path_for(self, kind: ArtifactKind, slug: str, who: str = AUTHOR) -> Path:
        return self.folder(kind) / f"{slug}.{kind}{f'.{who}' * (kind in ('plan', 'review'))}.md"

    def name_of(self, path: Path) -> str:
        return str(path.relative_to(self.directory))

    def describe(self) -> str:
        workspace = self.workspace
        return f"Workspace  {workspace.id}\nRoot       {workspace.root}\nArtifacts  {self.directory}"

    def all(self, kind: ArtifactKind | None = None) -> list[Path]:
        """Newest first."""
        found = [each for name in ([kind] if kind else ARTIFACT_KINDS) for each in self.folder(name).glob("[!.]*")]
        return sorted(filter(Path.is_file, found), key=lambda path: (-path.stat().st_mtime_ns, path))

    def listing(self, kind: ArtifactKind | None = None) -> str:
        paths = self.all(kind)
        lines = [
            f"{datetime.fromtimestamp(path.stat().st_mtime):%Y-%m-%d %H:%M}  {one_line(self.name_of(path), 300)}"
            for path in paths[:_MAX_LISTED]
        ]
        lines += [f"And {len(paths) - _MAX_LISTED:,} older ones."] * (len(paths) > _MAX_LISTED)
        return "\n".join([str(self.directory), *lines]) if paths else f"There are no {kind or 'handoff'} artifacts yet."

    def matching(self, reference: str, kind: ArtifactKind | None = None) -> list[Path]:
        """The one with this path or file name, or all that have this slug; newest first. Never a file elsewhere."""
        paths, reference = self.all(kind), reference.strip().removeprefix("@")
        wanted = {reference, str(Path.home()) + reference.removeprefix("~")}
        found = [each for each in paths if wanted & {str(each), self.name_of(each), each.name, each.stem}]
        with suppress(PikitError):
            slugs = {reference.lower(), checked_slug(reference)} if "/" not in reference else set()
            found = found or [each for each in paths if slug_in(each).lower() in slugs]
        if not found:
            others = ", ".join(one_line(self.name_of(each)) for each in paths[:8]) or "none yet"
            raise PikitError(f"No {kind or 'artifact'} is called {one_line(reference)!r}. The newest: {others}.")
        return found

    def read(self, path: Path) -> str:
        if not path.resolve().is_relative_to(self.directory.resolve()):
            raise PikitError(f"{path} is a link to a file elsewhere. Put a copy in its place.")
        return read_text(path, MAX_BYTES)

    def place_for(self, filename: str, kind: ArtifactKind | None) -> tuple[ArtifactKind, Path]:
        """Where a file that the caller names goes. Its kind may be in its folder or its name."""
        *folders, name = filename.removeprefix(f"{self.directory}/").split("/")
        if len(folders) > 1 or not re.fullmatch(r"\w[\w .-]*", name) or len(name.encode()) > 200:
            raise PikitError("The filename must be a plain name, such as login-fix.plan.pi.md.")
        stated = next((each for each in ARTIFACT_KINDS if each in name.split(".")[1:]), None)
        kind = kind_named(folders[0]) if folders else kind or stated or "task"
        return kind, self.folder(kind) / (name if name.lower().endswith(".md") else f"{name}.md")

    def write(
        self,
        kind: ArtifactKind | Literal["review_request"],
        path: Path,
        title: str,
        text: str,
        mode: Literal["create", "replace", "append"] = "replace",
        **fields: str,
    ) -> Path:
        """What it replaces is kept in `.versions`."""
        if len(text) > MAX_BYTES:
            raise _too_large(path)
        refuse_secrets(title, text, path.name)
        with self._changing():
            if path.is_symlink():
                raise PikitError(f"{path} is a link, and is left alone. Choose another name.")
            before = read_bytes(path, MAX_BYTES) if path.exists() else None
            if before is not None and mode == "create":
                raise PikitError(f"{path} exists already. Edit it, or choose another slug.")
            if before is not None and mode == "append":
                gap = "\n" if before.endswith(b"\n") else "\n\n"
                content = before + encoded(f"{gap}{text.strip()}\n", like=before)
            else:
                content = encoded(self._document(kind, path, title, text.strip(), fields))
            if len(content) > MAX_BYTES:
                raise _too_large(path)
            if before is not None and mode == "replace":
                self._keep_version(path, before)
            write_private(path, content)
        return path

    def archive(self, reference: str) -> list[Path]:
        """Move a finished piece of work out of the way."""
        with self._changing():
            paths = [each for each in self.matching(reference) if each.parent != self.folder("archive")]
            for path in paths:
                if (target := self.folder("archive") / path.name).exists():
                    self._keep_version(target, target.read_bytes())
                make_private(target.parent)
                path.replace(target)
        return paths

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Reading needs no check: an artifact is text in any version."""
        with turn_in(self.directory):
            check_version(read_json(self._about), self._about, _VERSION)
            yield

    def _document(self, kind: str, path: Path, title: str, text: str, extra: dict[str, str]) -> str:
        if re.match(r"---\r?\n\w+:", text):
            return f"{text}\n"
        slug = slug_in(path)
        fields = {
            "artifact_type": kind,
            "artifact_id": slug,
            "workspace_id": self.workspace.id,
            "workspace_root": str(self.workspace.root),
            "created_at": now(),
            **({"status": "draft"} if kind in ("task", "plan", "decision") else {}),
            **({"author": AUTHOR} if kind == "plan" else {}),
            **extra,
        }
        heading = [f"# {one_line(title) or slug}", ""] * (not text.startswith("# "))
        return "\n".join(
            [
                "---",
                *(f"{key}: {one_line(value, 4096)}" for key, value in fields.items()),
                "---",
                "",
                *heading,
                text,
                "",
            ]
        )

    def _keep_version(self, path: Path, content: bytes) -> None:
        folder = self.directory / ".versions" / self.name_of(path)
        write_private(folder / f"{time.time_ns()}.md", content)
        for old in sorted(folder.iterdir())[:-_VERSIONS_KEPT]:
            old.unlink()


def _too_large(path: Path) -> PikitError:
    return PikitError(f"{path.name} would be over the limit of 1 MiB. Shorten it, or start another.")
