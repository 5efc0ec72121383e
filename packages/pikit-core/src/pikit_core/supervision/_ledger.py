"""The record of every child agent, shared by all Pi processes."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from .._agent import AgentSpec
from .._paths import agent_dir
from .._storage import open_database
from .._wire import Usage
from ._leftovers import is_alive

State = Literal["queued", "running", "done", "failed", "stopped", "over budget", "interrupted"]
ACTIVE = ("queued", "running")

_MIGRATIONS = (
    """
    CREATE TABLE runs (
        id TEXT PRIMARY KEY, tree TEXT NOT NULL, parent TEXT NOT NULL, owner TEXT NOT NULL, name TEXT NOT NULL,
        spec TEXT NOT NULL, depth INTEGER NOT NULL, created REAL NOT NULL, host INTEGER NOT NULL,
        state TEXT NOT NULL, started REAL NOT NULL, ended REAL NOT NULL, answer TEXT NOT NULL, detail TEXT NOT NULL,
        cost REAL NOT NULL, tokens INTEGER NOT NULL, own_from INTEGER NOT NULL, removed INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX runs_by_tree ON runs (tree);
    CREATE INDEX runs_by_parent ON runs (parent);
    CREATE TABLE inbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT, run TEXT NOT NULL, text TEXT NOT NULL, receipt TEXT UNIQUE
    );
    CREATE INDEX inbox_by_run ON inbox (run);
    CREATE TABLE receipts (receipt TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE endings (
        receipt TEXT PRIMARY KEY, run TEXT NOT NULL, parent TEXT NOT NULL, state TEXT NOT NULL, text TEXT NOT NULL
    )
    """,
)


class Job(AgentSpec):
    """An agent's spec, with what it is to do."""

    name: str = "agent"
    prompt: str
    fork: bool = False
    """Start from a copy of the parent's conversation."""
    isolated: bool = False
    """Work in a checkout of its own."""
    checkouts_in: Path | None = None
    """Where to make that, if not in the usual place."""
    read_only: bool = False
    answer_schema: dict[str, Any] | None = None
    at_once: bool = False
    """A person is waiting, so it does not stand in line."""
    silent: bool = False
    """Whoever started it takes its answer; the parent is not told."""


@dataclass(frozen=True)
class Run:
    id: str
    """Also the id of its Pi session."""
    tree: str
    """The id of the user's session."""
    parent: str
    owner: str
    """The feature that started it."""
    name: str
    spec: str
    depth: int
    created: float
    host: int
    state: State = "queued"
    started: float = 0
    ended: float = 0
    answer: str = ""
    detail: str = ""
    """Why it ended as it did; while it runs, why it must stop."""
    cost: float = 0
    tokens: int = 0
    own_from: int = 0
    """Where in its transcript the copy of the parent's conversation ends."""

    @cached_property
    def job(self) -> Job:
        return Job.model_validate_json(self.spec)

    @property
    def active(self) -> bool:
        return self.state in ACTIVE

    @property
    def is_awaited(self) -> bool:
        """Its parent will be told how it ends."""
        return self.active and not self.job.silent

    @property
    def transcript(self) -> Path:
        """Not among Pi's sessions, so that /resume does not list it."""
        return agent_dir() / "pikit" / "agents" / f"{self.id}.jsonl"

    @property
    def seconds(self) -> float:
        return ((time.time() if self.active else self.ended) - self.started) if self.started else 0


@dataclass(frozen=True)
class Ending:
    """News that the parent is owed."""

    receipt: str
    run: str
    parent: str
    state: State
    text: str


_COLUMNS = ", ".join(field.name for field in fields(Run))


class Ledger:
    def __init__(self) -> None:
        self._database = open_database("agents", _MIGRATIONS)
        self._run = self._database.execute

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """May be nested. Nothing may be awaited inside."""
        if self._database.in_transaction:
            yield
            return
        self._run("BEGIN IMMEDIATE")
        with self._database:
            yield

    def add(self, run: Run) -> None:
        values = [getattr(run, field.name) for field in fields(Run)]
        self._run(f"INSERT INTO runs ({_COLUMNS}) VALUES ({', '.join('?' * len(values))})", values)

    def update(self, run_id: str, **values: object) -> None:
        texts = [_storable(value) for value in values.values()]
        self._run(f"UPDATE runs SET {', '.join(f'{name} = ?' for name in values)} WHERE id = ?", [*texts, run_id])

    def get(self, run_id: str) -> Run | None:
        return next(iter(self._select("id = ?", run_id)), None)

    def as_it_stands(self, run: Run) -> Run:
        """For onlookers: a host that was killed could not record the end of its runs."""
        return replace(run, state="interrupted", ended=run.started) if run.active and not is_alive(run.host) else run

    def in_tree(self, tree: str) -> list[Run]:
        return self._select("tree = ? AND NOT removed", tree)

    def latest(self, count: int) -> list[Run]:
        return self._select("id IN (SELECT id FROM runs WHERE NOT removed ORDER BY created DESC LIMIT ?)", count)

    def named(self, handle: str) -> list[Run]:
        return self._select("NOT removed AND (name = ?1 OR substr(id, 1, length(?1)) = ?1)", handle)

    def children(self, parent: str, owner: str) -> list[Run]:
        return self._select("parent = ? AND owner = ? AND NOT removed", parent, owner)

    def totals(self, tree: str) -> sqlite3.Row:
        """`count`, `running`, `cost` and `tokens` of a whole tree. Removing a run gives nothing back."""
        sums = "count(*) AS count, total(state = 'running') AS running, total(cost) AS cost, total(tokens) AS tokens"
        row: sqlite3.Row = self._run(f"SELECT {sums} FROM runs WHERE tree = ?", (tree,)).fetchone()
        return row

    def names(self, tree: str) -> set[str]:
        return {name for (name,) in self._run("SELECT name FROM runs WHERE tree = ? AND NOT removed", (tree,))}

    def spend(self, run_id: str, usage: Usage) -> None:
        query = "UPDATE runs SET cost = cost + ?, tokens = tokens + ? WHERE id = ?"
        self._run(query, (usage.cost.total, usage.tokens, run_id))

    def charge(self, tree: str, session: str, usage: Usage) -> None:
        """For a session that belongs to a tree and is nobody's child. It is in the totals, and in no list."""
        account = Run(f"{tree}/{session}", tree, "", "", "", "{}", 1, time.time(), os.getpid(), "done")
        with self.transaction():
            if not self.get(account.id):
                self.add(account)
                self.update(account.id, removed=True)
            self.spend(account.id, usage)

    def post(self, run_id: str, text: str) -> int:
        return self._run("INSERT INTO inbox (run, text) VALUES (?, ?)", (run_id, _storable(text))).lastrowid or 0

    def post_once(self, run_id: str, letters: Mapping[str, str]) -> dict[int, str]:
        """Those of these texts, by receipt, that are neither in an inbox nor read."""
        posted: dict[int, str] = {}
        for receipt, text in letters.items():
            query = "INSERT OR IGNORE INTO inbox (run, text, receipt) VALUES (?, ?, ?) RETURNING id, text"
            if not self.has_read(receipt):
                posted.update(map(tuple, self._run(query, (run_id, _storable(text), receipt))))
        return posted

    def has_read(self, receipt: str) -> bool:
        return bool(self._run("SELECT 1 FROM receipts WHERE receipt = ?", (receipt,)).fetchone())

    def inbox(self, run_id: str, *, with_receipts: bool = False) -> dict[int, str]:
        """Messages that are not yet in its conversation: all, or only those that have a receipt."""
        query = "SELECT id, text FROM inbox WHERE run = ? AND (receipt NOTNULL OR NOT ?) ORDER BY id"
        return dict(map(tuple, self._run(query, (run_id, with_receipts))))

    def mark_read(self, messages: Iterable[int]) -> None:
        for number in messages:
            keep = "INSERT OR IGNORE INTO receipts SELECT receipt FROM inbox WHERE id = ? AND receipt NOTNULL"
            self._run(keep, (number,))
            self.withdraw([number])

    def withdraw(self, messages: Iterable[int]) -> None:
        self._database.executemany("DELETE FROM inbox WHERE id = ?", [(each,) for each in messages])

    def owe(self, run: Run, text: str) -> Ending:
        ending = Ending(os.urandom(8).hex(), run.id, run.parent, run.state, text)
        self._run("INSERT INTO endings VALUES (?, ?, ?, ?, ?)", [_storable(each) for each in vars(ending).values()])
        return ending

    def owed(self, parent: str, owner: str) -> list[Ending]:
        query = "SELECT endings.* FROM endings JOIN runs ON runs.id = run WHERE endings.parent = ? AND owner = ?"
        return [Ending(*row) for row in self._run(f"{query} ORDER BY endings.rowid", (parent, owner))]

    def settle(self, ending: Ending) -> None:
        self._run("DELETE FROM endings WHERE receipt = ?", (ending.receipt,))

    def remove(self, run: Run) -> None:
        self.update(run.id, removed=True, answer="", spec="{}")
        self._run("DELETE FROM inbox WHERE run = ?", (run.id,))
        run.transcript.unlink(missing_ok=True)

    def _select(self, where: str, *values: object) -> list[Run]:
        return [Run(*row) for row in self._run(f"SELECT {_COLUMNS} FROM runs WHERE {where} ORDER BY rowid", values)]


def _storable(value: object) -> object:
    """A model can write half of a surrogate pair, which SQLite cannot hold."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
