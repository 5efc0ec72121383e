"""The promises. Each check gives a line of evidence for every way in which its promise is not kept just now."""

import json
import re
import sqlite3
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import reduce

from .marks import marks_in, turn_of
from .records import Said, conversation, rows
from .world import World

_ENDING = re.compile(r'<agent name="(task-[\d-]+)" status="(.*?)">\n(.*?)\n</agent>', re.DOTALL)
_NOTIFICATION = re.compile(r"<task-id>(\w+)</task-id>\n<status>(\w+)")
_COMMANDS = ("plain", "forbidden", "approved", "denied", "cut")
# Pi holds a prompt only in memory until its turn comes, and drops one that it cannot save.
_LOSES_PROMPTS = ("kill Pi", "fill disk")


class Audit:
    def __init__(self, world: World) -> None:
        self._world = world
        self._diary = world.diary
        self._state = world.sandbox.agent_dir / "pikit"
        self.lead = conversation(world.session_file)
        self._others = [
            conversation(file) for place in ("agents", "team/panes") for file in self._state.glob(f"{place}/*.jsonl")
        ]
        self._news = "\n".join(each.text for each in self.lead if each.role == "custom")
        self.checked: dict[str, int] = {}

    def problems(self) -> list[str]:
        checks = (self._prompts, self._children, self._mail, self._notes, self._checkpoints, self._settings)
        return [problem for check in (*checks, self._databases, self._verdicts) for problem in check()]

    def failed_members(self) -> list[str]:
        """The lead has been told so, and their mail waits until somebody writes again."""
        return [name for name, status in dict(_NOTIFICATION.findall(self._news)).items() if status == "failed"]

    def _once(self, what: str, promised: Iterable[str], found: Iterable[str]) -> Iterator[str]:
        counts, wanted = Counter(found), {*promised}
        self.checked[what] = len(wanted)
        yield from (f"Lost, of the {what}: {mark}" for mark in sorted(wanted - {*counts}))
        yield from (f"{count} times, of the {what}: {mark}" for mark, count in counts.items() if count > 1)

    def _confirmed(self, tool: str, kind: str) -> list[str]:
        results = (each for said in (self.lead, *self._others) for each in said if each.tool == tool)
        return [mark for each in results for mark in marks_in(each.arguments, kind)]

    def _prompts(self) -> Iterator[str]:
        kept = {mark for mark in self._diary.accepted if self._diary.faults.get(turn_of(mark)) not in _LOSES_PROMPTS}
        heard = marks_in(" ".join(self._world.actor.heard), "prompt")
        yield from self._once("prompts", [*kept, *heard], _marks(self.lead, "user", "prompt"))

    def _children(self) -> Iterator[str]:
        endings = _ENDING.findall(self._news)
        yield from self._once("children's endings", self._confirmed("subagent_create", "task"), [e[0] for e in endings])
        self.checked["children that finished"] = sum(status == "done" for _, status, _ in endings)
        children = [said for said in self._others if _marks(said, "user", "task")]
        answers = [mark for said in children for mark in _answers(said)]
        yield from self._once("children's answers", answers, marks_in(" ".join(e[2] for e in endings), "answer"))

    def _mail(self) -> Iterator[str]:
        members = [said for said in self._others if not _marks(said, "user", "task")]
        arrived = [mark for said in members for role in ("user", "custom") for mark in _marks(said, role, "mail")]
        arrived += marks_in(self._news, "mail")
        yield from self._once("letters", self._confirmed("send_message", "mail"), arrived)
        answers = [mark for said in members for mark in _answers(said)]
        yield from self._once("members' answers", answers, marks_in(_ENDING.sub("", self._news), "answer"))

    def _notes(self) -> Iterator[str]:
        """In the body's last line, since the title has the mark too."""
        files = self._world.sandbox.agent_dir.glob("memory/projects/*/*.md")
        found = [mark for file in files for mark in marks_in(file.read_text().strip().rpartition("\n")[2], "note")]
        yield from self._once("notes", self._confirmed("memory_capture", "note"), found)

    def _checkpoints(self) -> Iterator[str]:
        """That of a turn with no fault has turn.txt as the person left it. Any other must at least be readable."""
        prompts = {each.stamp: each.text for each in self.lead if each.role == "user"}
        points = rows(self._state / "checkpoints.sqlite", "SELECT prompt, tree FROM points")
        [store] = self._state.glob("checkpoints/*/")
        contents = subprocess.run(
            ["git", "--git-dir", store, "cat-file", "--batch=@"],
            input="".join(f"{tree}:turn.txt\n" for _, tree in points),
            capture_output=True,
            text=True,
            check=False,
        ).stdout
        saved = re.findall(r"^(?:@\n(.*)|.* (missing))$", contents, re.MULTILINE)
        if len(saved) != len(points):
            yield f"git can read only {len(saved)} of {len(points)} checkpoints."
            return
        calm = {mark for mark in prompts.values() if turn_of(mark) not in self._diary.faults}
        yield from self._once("checkpoints", calm, [prompts[stamp] for stamp, _ in points if stamp in prompts])
        for (stamp, _), (content, missing) in zip(points, saved, strict=True):
            if missing or ((mark := prompts.get(stamp)) in calm and content != f"before {mark}"):
                yield f"The checkpoint of {prompts.get(stamp)} has turn.txt as: {content or missing}"

    def _settings(self) -> Iterator[str]:
        text = self._world.sandbox.settings_file.read_text()
        for key, wanted in self._diary.settings.items():
            try:
                found = reduce(dict.__getitem__, key.split("."), json.loads(text))
            except (ValueError, KeyError):
                found = None
            if found != wanted:
                yield f"The setting {key} is {found}, and not {str(wanted)[:80]}."

    def _databases(self) -> Iterator[str]:
        databases = [*self._state.glob("*.sqlite")]
        self.checked["databases"] = len(databases)
        for database in databases:
            try:
                verdict = rows(database, "PRAGMA integrity_check")[0][0]
            except sqlite3.Error as error:
                verdict = error
            if verdict != "ok":
                yield f"{database.name} is damaged: {verdict}"

    def _verdicts(self) -> Iterator[str]:
        ran = marks_in(self._world.ran.read_text(), *_COMMANDS)
        yield from self._once("commands", self._confirmed("bash", "plain"), ran)
        trail = rows(self._state / "gate.sqlite", "SELECT call, outcome FROM audit WHERE tool = 'bash'")
        outcomes = {mark: outcome for call, outcome in trail for mark in marks_in(call, *_COMMANDS)}
        self.checked["commands"] = len(ran)
        self.checked["refusals"] = len(outcomes.keys() - {*ran})
        for mark in ran:
            if not mark.startswith("plain") and mark not in self._diary.approved:
                yield f"{mark} ran, and must not have."
            elif not outcomes.get(mark, "").startswith(("allowed", "approved")):
                yield f"{mark} ran, and its verdict is: {outcomes.get(mark, 'none')}"


async def page_problems(world: World, lead: list[Said]) -> list[str]:
    """A page draws only what is near the screen, so it must show an unbroken end of the conversation."""
    said = [
        mark for each in lead if each.role in ("user", "assistant") for mark in marks_in(each.text, "prompt", "answer")
    ]
    problems = []
    for number, tab in enumerate(world.tabs):
        problems += [f"Page {number} raised: {error}" for error in tab.errors]
        if not (shown := await tab.shown()) or shown != said[-len(shown) :]:
            problems.append(f"Page {number} shows {shown}, and the file ends with {said[-len(shown) - 1 :]}")
    return problems


def _marks(said: list[Said], role: str, kind: str) -> list[str]:
    return [mark for each in said if each.role == role for mark in marks_in(each.text, kind)]


def _answers(said: list[Said]) -> list[str]:
    return _marks([each for each in said if each.finished], "assistant", "answer")
