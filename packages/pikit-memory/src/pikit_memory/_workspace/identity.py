"""A project's id: what `.pi/workspace-id` says, or else a hash of where the project is."""

import hashlib
import os
import re
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pikit_core import Checkout, PikitError, checkout_of, replace_file, state_dir

from .._files import read_text, turn_in
from .._notes.places import take_over

ID_FILE = Path(".pi/workspace-id")
_EARLIER = "earlier-workspace-ids"
_MAX_EARLIER = 50
# An id names directories, and may come with a clone. So it is never a path, nor another project's hash.
_ID = re.compile(r"(?![0-9a-fA-F]{16}$)[A-Za-z0-9][A-Za-z0-9._-]{0,127}")


@dataclass(frozen=True)
class Workspace:
    id: str
    declared: bool
    """The id is from a file, and so survives a move."""
    root: Path
    """In the main checkout, also when working in a worktree."""
    checkout: Path
    """The top of the working tree that is in use."""
    former: tuple[str, ...]
    """The hashes that this project went by before it had an id."""
    related: tuple[str, ...]
    """Other ids whose notes apply here: an enclosing workspace's, one that only a worktree has, or an earlier one."""
    spare: Path | None
    """A copy of the id in git's directory, which `git clean` leaves alone."""
    replaced: str | None = None
    """The id in that copy, if something else, such as a pull, has changed the file since."""

    @property
    def id_file(self) -> Path:
        return self.root / ID_FILE

    @property
    def ids(self) -> list[str]:
        return [*dict.fromkeys((self.id, *self.former, *self.related))]

    @property
    def news(self) -> str:
        return (
            f"{self.id_file} has changed from {self.replaced} to {self.id}. Earlier notes still apply. Earlier "
            "handoffs and piw sessions stay under the old id; put that back to reach them."
        ) * bool(self.replaced)

    def keep_spare(self) -> None:
        with suppress(OSError):
            if self.declared and self.spare and not (self.spare.exists() and self.spare.read_text() == self.id):
                self.spare.parent.mkdir(exist_ok=True)
                if self.replaced:
                    earlier = [*dict.fromkeys([self.replaced, *_earlier_ids(self.spare)])][:_MAX_EARLIER]
                    replace_file(self.spare.with_name(_EARLIER), "\n".join(earlier).encode())
                replace_file(self.spare, self.id.encode())


def workspace_of(directory: Path) -> Workspace:
    cwd, checkout = directory.resolve(), checkout_of(directory)
    main, in_git = _main_checkout(checkout), checkout.repository != checkout.root
    spare = checkout.repository / "pikit" / ID_FILE.name if in_git else None
    inside = cwd.relative_to(checkout.root)
    own = [(main / part, top / part / ID_FILE) for part in (inside, *inside.parents) for top in (main, checkout.root)]
    # One in the home directory would make a single project of everything.
    above = [(each, each / ID_FILE) for each in main.parents if each != Path.home().resolve()]
    if spare:
        own.append((main, spare))
    else:
        own, above = own + above, []
    hashes = tuple(dict.fromkeys(hashlib.sha256(os.fsencode(top)).hexdigest()[:16] for top in (main, checkout.root)))
    found = [(root, found_id, file) for root, file in own if (found_id := _read_id(file))]
    enclosing = [found_id for _, file in above if (found_id := _read_id(file))]
    if not found:
        return Workspace(hashes[0], False, main, checkout.root, hashes[1:], tuple(enclosing), spare)
    root, chosen, _ = found[0]
    related = [*(each for _, each, file in found if file != spare), *enclosing]
    if root != main:
        # The id is not of the directory that was hashed, so that one's notes stay where they are.
        return Workspace(chosen, True, root, checkout.root if in_git else root, (), (*related, *hashes), None)
    replaced = next((each for _, each, file in found if file == spare and each != chosen), None)
    related += [*filter(None, [replaced]), *_earlier_ids(spare)]
    return Workspace(chosen, True, root, checkout.root, hashes, tuple(related), spare, replaced)


def declare(directory: Path, *, new: bool = False) -> Workspace:
    """The workspace, with its id file made if need be."""
    with turn_in(state_dir()):
        workspace = workspace_of(directory)
        file, here, checkout = workspace.id_file, directory.resolve(), checkout_of(directory)
        # The id of a directory further up, or of the main checkout, is not this one's to replace.
        if new and checkout.repository == checkout.root:
            file = here / ID_FILE
        elif new and here != workspace.root:
            raise PikitError(f"{here} is part of the workspace {workspace.root}. To replace its id, run this there.")
        if new or not _read_id(file):
            kept = workspace.declared and not new
            file.parent.mkdir(exist_ok=True)
            # A clone's symlink must not decide where this is written.
            file.unlink(missing_ok=True)
            replace_file(file, f"{workspace.id if kept else uuid.uuid4()}\n".encode())
            if new and workspace.spare:
                workspace.spare.unlink(missing_ok=True)
                workspace.spare.with_name(_EARLIER).unlink(missing_ok=True)
            workspace = workspace_of(directory)
        workspace.keep_spare()
    take_over(workspace.id, workspace.former)
    return workspace


def _main_checkout(checkout: Checkout) -> Path:
    """For a bare repository with only linked worktrees, its own directory."""
    repository = checkout.repository
    if repository == checkout.root:
        return repository
    holders = [repository.parent]
    with suppress(OSError):
        # Where a submodule is checked out.
        named = re.findall(r"(?m)^\s*worktree = (.+)", (repository / "config").read_text(errors="replace"))
        holders += [(repository / each.strip('"')).resolve() for each in named]
    main = next((each for each in holders if checkout_of(each) == Checkout(each, repository)), None)
    return main or (repository if (repository / "worktrees").is_dir() and _is_linked(checkout.root) else checkout.root)


def _is_linked(root: Path) -> bool:
    return (root / ".git").is_file() and "/worktrees/" in (root / ".git").read_text(errors="replace")


def _earlier_ids(spare: Path | None) -> list[str]:
    file = spare and spare.with_name(_EARLIER)
    return [*filter(_ID.fullmatch, read_text(file, 2**14).split())] if file and file.is_file() else []


def _read_id(file: Path) -> str | None:
    text = read_text(file, 1024).strip() if os.path.isfile(file) else ""
    if text and not _ID.fullmatch(text):
        raise PikitError(f"{file} must hold one UUID and nothing else. Correct it, or delete it to get a new one.")
    return text or None
