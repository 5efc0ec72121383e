"""What a tool call would do, as data, and what that amounts to."""

from dataclasses import dataclass, field
from enum import Enum, IntEnum

# Stand-ins, inside otherwise known text, for what only running the command would reveal.
ANY = "\ue000"
"""A name or a number."""
WILD = "\ue001"
"""Anything: an option, a path that climbs, or code."""
REMOTE = "\ue002"
"""Anything, and it came from the network."""
SECRET = "\ue003"
"""Follows the stand-in for the value of a secret variable."""
_SHOWN = str.maketrans({ANY: "…", WILD: "…", REMOTE: "…", SECRET: None})

EVERY_VARIABLE = "*"
PRINTS_SECRET = "prints a secret"


def is_wild(text: str) -> bool:
    return WILD in text or REMOTE in text


def is_known(text: str) -> bool:
    return ANY not in text and not is_wild(text)


def shown(text: str) -> str:
    return text.translate(_SHOWN)


class Level(IntEnum):
    """`UNKNOWN` stands above what is known to be harmless and below what is known not to be."""

    SAFE = 0
    LOW = 1
    UNKNOWN = 2
    MEDIUM = 3
    HIGH = 4

    def __str__(self) -> str:
        return self.name.lower()


class Access(Enum):
    """The values complete the sentence "It ... PATH"."""

    NAME = "names"
    USE = "hands a program"
    LIST = "lists"
    READ = "reads"
    LOAD = "loads"
    SEND = "sends"
    WORK = "works in"
    EDIT = "changes"
    WRITE = "overwrites"
    MOVE = "moves"
    MODE = "changes who may use all of"
    EMPTY = "empties"
    DELETE = "deletes"
    PURGE = "deletes all of"

    @property
    def destroys(self) -> bool:
        return self in (Access.EMPTY, Access.DELETE, Access.PURGE)

    @property
    def changes(self) -> bool:
        return self.destroys or self in (Access.EDIT, Access.WRITE, Access.MOVE, Access.MODE)


@dataclass(frozen=True)
class Touch:
    access: Access
    path: str
    """Absolute unless its start is unknown, and as it was spelt: `..` and symlinks are not yet resolved."""
    part: str = ""
    """The piece of the command that does it."""
    habit: str = ""


class Bar(IntEnum):
    """What a finding demands whatever its level."""

    NONE = 0
    ASK = 1
    ASK_EACH_TIME = 2
    REFUSE = 3


@dataclass(frozen=True)
class Finding:
    level: Level
    reason: str
    part: str = ""
    habit: str = ""
    """The program and subcommand, such as `npm test`, where a grant may cover other arguments too."""
    path: str = ""
    destroys: bool = False
    bar: Bar = Bar.NONE
    from_rules_file: bool = False
    key: str = ""
    """Names a grant that covers this finding in any command."""


@dataclass
class Effects:
    findings: list[Finding] = field(default_factory=list)
    """What is known of programs, apart from the paths they touch."""
    touches: list[Touch] = field(default_factory=list)
    searched: set[str] = field(default_factory=set)
    """Directories that a program searches because it was given no path."""
    hosts: list[str] = field(default_factory=list)
    recipients: set[str] = field(default_factory=set)
    """The hosts of commands that have a secret."""
    holders: set[str] = field(default_factory=set)
    """Programs that have one, and whose hosts are not known."""
    variables: set[str] = field(default_factory=set)
    """Those read from the environment."""
    scripts: dict[str, str] = field(default_factory=dict)
    """The content of the files that it runs, by path."""


@dataclass(frozen=True)
class Verdict:
    findings: tuple[Finding, ...]
    effects: Effects

    @property
    def deciding(self) -> Finding:
        nothing = Finding(Level.SAFE, "only reads")
        return max(self.findings, key=lambda each: (each.bar, each.level, bool(each.path)), default=nothing)

    @property
    def level(self) -> Level:
        return max((each.level for each in self.findings), default=Level.SAFE)
