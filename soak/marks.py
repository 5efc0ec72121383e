"""Every prompt, command, letter and answer carries a mark, such as `mail-12-3`, by which it is found again."""

import itertools
import re

MARK = re.compile(r"\b[a-z]+-\d+-\d+\b")


class Marks:
    def __init__(self) -> None:
        self.turn = 0
        self._numbers = itertools.count(1)

    def new(self, kind: str) -> str:
        return f"{kind}-{self.turn}-{next(self._numbers)}"


def marks_in(text: str, *kinds: str) -> list[str]:
    return [mark for mark in MARK.findall(text) if mark.partition("-")[0] in kinds]


def turn_of(mark: str) -> int:
    return int(mark.split("-")[1])
