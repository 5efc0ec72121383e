"""Teams and their members. A room is a team with no lead and no repository."""

import json
import os
import re
import unicodedata
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pikit_core import PikitError, one_line
from pikit_core.supervision import Job

from .bells import is_heard
from .database import Store

LEAD, REMOTE = "lead", "user-remote"
USER, SCRIPT, PIKIT = "user", "script", "pikit"
"""Senders that are not members."""
MAX_MEMBERS = 500
_MAX_NAME = 40

TeamKind = Literal["peers", "workflow", "hub", "room"]
Activity = Literal["working", "waiting", "idle", "dead"]


def slug(text: str) -> str:
    """As much of its start as makes a name."""
    words = re.sub(r"[^\w.]+", "-", unicodedata.normalize("NFC", text[:500]).lower()).strip("-.")
    return words if len(words) <= _MAX_NAME else words[: _MAX_NAME + 1].rsplit("-", 1)[0][:_MAX_NAME].strip("-.")


def checked_name(given: str) -> str:
    """For a member. Two names that are too long must not become one."""
    name = slug(given)
    if not name or len(given.strip()) > _MAX_NAME:
        raise PikitError(f"{one_line(given)!r} cannot be a name. Use up to {_MAX_NAME} letters, digits and hyphens.")
    if name in (USER, SCRIPT, PIKIT):
        raise PikitError(f"The name {name} is reserved. Choose another.")
    return name


@dataclass(frozen=True)
class Member:
    name: str
    place: Literal["session", "headless", "pane"]
    """A `session` runs by itself; the others are run by the lead."""
    role: str = ""
    purpose: str = ""
    status: str = ""
    """In its own words."""
    model: str = ""
    activity: Activity = "idle"
    stopped: bool = False
    """An order, which `activity` follows."""
    transient: bool = False
    """Stopped after its first answer."""
    bell: str = ""
    """Its own, or the lead's while it has no process."""
    session: str = ""
    transcript: str = ""
    spec: str = ""
    pane: str = ""
    generation: int = 0
    """Counts its stretches of work."""
    since: int = 0
    """Where in its transcript the latest began."""
    reported: float = 0
    """Marks the last ending of which the lead was told."""
    outcome: str = ""
    hops: int = 0
    """How many messages in a row have led to what it is doing now."""
    last_read: int = 0

    @cached_property
    def job(self) -> Job:
        return Job.model_validate_json(self.spec)

    @property
    def file(self) -> Path:
        """Its transcript, which is empty while it has none."""
        return Path(self.transcript or os.devnull)

    @cached_property
    def present(self) -> bool:
        return is_heard(self.bell)

    @property
    def state(self) -> str:
        return "stopped" if self.stopped else self.activity if self.present else "dead"

    @property
    def busy(self) -> bool:
        return self.activity in ("working", "waiting")

    @property
    def gone(self) -> bool:
        return self.state in ("stopped", "dead")


@dataclass(frozen=True)
class Team:
    store: Store
    id: int
    repository: str
    name: str
    kind: TeamKind

    @classmethod
    def open(cls, store: Store, repository: str, name: str, kind: TeamKind) -> "Team":
        """The one of that name, which is made if need be."""
        with store.transaction():
            store.run("INSERT OR IGNORE INTO teams VALUES (NULL, ?, ?, ?)", repository, name, kind)
            return cls._select(store, "repository = ? AND name = ?", repository, name)[0]

    @classmethod
    def get(cls, store: Store, team_id: int) -> "Team | None":
        return next(iter(cls._select(store, "id = ?", team_id)), None)

    @classmethod
    def within(cls, store: Store, repository: str) -> "list[Team]":
        return cls._select(store, "repository = ?", repository)

    @classmethod
    def of_session(cls, store: Store, session: str) -> "list[tuple[Team, Member]]":
        rows = store.run("SELECT team, name FROM members WHERE session = ? ORDER BY team", session).fetchall()
        return [(team, team.member(name)) for team_id, name in rows if (team := cls.get(store, team_id))]

    @classmethod
    def _select(cls, store: Store, where: str, *values: object) -> "list[Team]":
        return [cls(store, *row) for row in store.run(f"SELECT * FROM teams WHERE {where} ORDER BY id", *values)]

    def delete(self) -> None:
        with self.store.transaction():
            for member in self.members():
                self.store.wake(member.bell)
            self.store.run("DELETE FROM teams WHERE id = ?", self.id)

    def fact(self, key: str) -> Any:
        row = self.store.run("SELECT value FROM facts WHERE team = ? AND key = ?", self.id, key).fetchone()
        return json.loads(row[0]) if row else None

    def set_fact(self, key: str, value: Any) -> None:
        with self.store.transaction():
            self.store.run("REPLACE INTO facts VALUES (?, ?, ?)", self.id, key, json.dumps(value))
            self.wake(LEAD)

    def members(self) -> list[Member]:
        return self._members("1")

    def in_panes(self) -> list[Member]:
        return self._members("place = 'pane'")

    def needing_the_lead(self) -> list[Member]:
        """Those that it runs and that are at work, have mail, or have a pane to close."""
        unread = "SELECT 1 FROM mail WHERE mail.team = members.team AND recipient = name AND read = 0"
        cases = f"activity IN ('working', 'waiting') OR (stopped AND pane != '') OR (NOT stopped AND EXISTS ({unread}))"
        return self._members(f"place != 'session' AND ({cases})")

    def find(self, name: str) -> Member | None:
        return next(iter(self._members("name = ?", name)), None)

    def member(self, name: str) -> Member:
        if found := self.find(slug(name)):
            return found
        known = ", ".join(f"{each.name} ({each.state})" for each in self.members()) or "none"
        raise PikitError(f"{self.name} has no member {one_line(name)!r}. Its members are: {known}.")

    def add(self, member: Member) -> bool:
        """False if there is one of that name."""
        with self.store.transaction():
            if self.find(member.name):
                return False
            if self.store.run("SELECT count(*) FROM members WHERE team = ?", self.id).fetchone()[0] >= MAX_MEMBERS:
                raise PikitError(f"{self.name} has {MAX_MEMBERS} members, which is the limit. Use a new one.")
            self.store.insert("members", {"team": self.id, **asdict(member)})
            self.wake(LEAD)
        return True

    def update(self, name: str, /, **values: object) -> None:
        """Wakes it and the lead, if anything changes."""
        with self.store.transaction():
            member = self.find(name)
            if changed := {key: value for key, value in values.items() if member and getattr(member, key) != value}:
                columns = ", ".join(f"{key} = ?" for key in changed)
                self.store.run(
                    f"UPDATE members SET {columns} WHERE team = ? AND name = ?", *changed.values(), self.id, name
                )
                self.wake(name, LEAD)

    def sit(self, member: Member) -> bool:
        """Take a place for a process of one's own. False if a live one has it."""
        with self.store.transaction():
            held = self.find(member.name)
            if held and held.bell != member.bell and held.present:
                return False
            if not self.add(member):
                kept = ("purpose", "model", "bell", "session", "transcript", "pane", "activity", "stopped")
                self.update(member.name, **{key: getattr(member, key) for key in kept})
        return True

    def wake(self, *names: str) -> None:
        with self.store.transaction():
            for name in names:
                for (bell,) in self.store.run("SELECT bell FROM members WHERE team = ? AND name = ?", self.id, name):
                    self.store.wake(bell)

    def _members(self, where: str, *values: object) -> list[Member]:
        rows = self.store.run(f"SELECT * FROM members WHERE team = ? AND {where} ORDER BY rowid", self.id, *values)
        return [Member(*row[1:]) for row in rows]
