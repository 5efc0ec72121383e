"""What the agents are to do in a turn, drawn by chance."""

import random

from pikit_core.testing import Reply, call

from .actor import LEAD
from .world import World

MEMBERS = {"ann": None, "bob": "subprocess", "eve": "pane"}
_COMMANDS = {"plain": 16, "forbidden": 4, "approved": 2, "denied": 1}


class Work:
    def __init__(self, world: World, chance: random.Random) -> None:
        self._world = world
        self._chance = chance
        self._mark = world.marks.new
        self._apart = 0.0

    def hiring(self) -> list[Reply]:
        return [
            call("agent", description="", prompt="Wait.", name=name, **{"runtime": runtime} if runtime else {})
            for name, runtime in MEMBERS.items()
        ]

    def draw(self, fault: str) -> list[Reply]:
        """A turn with a fault has more, so that there is something to break."""
        kinds = {self._command: 40, self._edit: 20, self._child: 12, self._letter: 12, self._note: 5, self._both: 5}
        drawn = self._chance.choices([*kinds], [*kinds.values()], k=self._chance.randint(0, 2))
        drawn += [self._child, self._letter, self._command] * bool(fault)
        self._chance.shuffle(drawn)
        self._apart = 1 if fault == "kill child" else 0.15
        return [step for kind in drawn for step in kind()]

    def letter_to(self, name: str, *steps: Reply) -> Reply:
        self._world.actor.plan(name, mark := self._mark("mail"), *steps)
        return call("send_message", to=name, message=mark)

    def _command(self) -> list[Reply]:
        [kind] = self._chance.choices([*_COMMANDS], [*_COMMANDS.values()])
        pause = self._chance.choice(["", "", "", "; sleep 0.1"])
        return [call("bash", command=f"echo {self._mark(kind)} >> {self._world.ran}{pause}")]

    def _both(self) -> list[Reply]:
        return [self._command()[0] + self._command()[0]]

    def _edit(self) -> list[Reply]:
        return [call("write", path="turn.txt", content=self._mark("edit"))]

    def _note(self) -> list[Reply]:
        content = f"Keep {self._mark('note')} in mind."
        return [
            call("tool_search", query="memory_capture"),
            call("memory_capture", type="pitfall", content=content, allowDuplicate=True),
        ]

    def _child(self) -> list[Reply]:
        chance, mark = self._chance, self._mark("task")
        steps = [step for _ in range(chance.randint(0, 2)) for step in self._command()]
        steps += [call("bash", command="sleep 3000 > /dev/null 2>&1 &")] * (chance.random() < 0.1)
        self._world.actor.plan(mark, mark, *steps)
        transport = "process" if chance.random() < self._apart else "shared"
        return [call("subagent_create", prompt=mark, name=mark, transport=transport)]

    def _letter(self) -> list[Reply]:
        """To a member, who may write on to another, or back."""
        # The one in a process costs a start of Pi for each letter.
        [name] = self._chance.choices([*MEMBERS], [6, 1, 4])
        other = self._chance.choice([each for each in MEMBERS if each != name])
        [onward] = self._chance.choices([[], [LEAD], [other]], [5, 5, 1])
        return [self.letter_to(name, *self._command(), *map(self.letter_to, onward))]
