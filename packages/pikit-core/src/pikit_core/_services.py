"""What one feature can offer and others use, with neither importing the other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from ._errors import PikitError

T = TypeVar("T")


@dataclass(frozen=True)
class Service(Generic[T]):
    name: str
    package: str
    """Which package to install for it."""

    def missing(self, purpose: str) -> PikitError:
        return PikitError(f"{purpose} needs {self.package}. Install that package, and run `pikit install`.")


class Checkouts(Protocol):
    """Isolated checkouts of a repository."""

    async def open(self, name: str, directory: Path, base: Path | None = None) -> Path:
        """Make one of the checkout that has `directory`, and return that directory's counterpart.

        With `base`, it is made in that directory, and is the user's to remove.
        """

    async def hand_back(self, directory: Path) -> str:
        """Save the work that was done there, and say where it is. The checkout stays usable."""


class ShellJudge(Protocol):
    def only_reads(self, command: str) -> bool:
        """Whether a bash command is known to change nothing."""


CHECKOUTS = Service[Checkouts]("checkouts", "pikit-worktree")
SHELL_JUDGE = Service[ShellJudge]("shell-judge", "pikit-gate")
