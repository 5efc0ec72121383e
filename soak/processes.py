"""The sandbox's processes, known by its home in their environment. No other is ever signalled."""

from contextlib import suppress
from pathlib import Path
from signal import SIGKILL

import psutil


class Processes:
    def __init__(self, home: Path) -> None:
        self._home = str(home)

    def all(self) -> list[psutil.Process]:
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.environ().get("HOME") == self._home and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def kill_all(self) -> None:
        for process in self.all():
            send(process, SIGKILL)

    def daemon(self) -> psutil.Process | None:
        return next((each for each in self.all() if "pikit_web._daemon" in command_of(each)), None)

    def of_children(self) -> list[psutil.Process]:
        """The Pis and hosts of agents that have processes of their own."""
        found = []
        for process in self.all():
            with suppress(psutil.Error, OSError):
                if {"PIKIT_ORIGIN", "PIKIT_TEAM_PANE"} & {*process.environ()} and (host := host_of(process)):
                    found += [process, host]
        return found


def host_of(pi: psutil.Process) -> psutil.Process | None:
    with suppress(psutil.Error):
        return next((each for each in pi.children() if "pikit_core._host" in command_of(each)), None)
    return None


def command_of(process: psutil.Process) -> str:
    with suppress(psutil.Error, OSError):
        return " ".join(process.cmdline())
    return ""


def send(process: psutil.Process, signal: int) -> None:
    """psutil refuses if the id has come to mean another process."""
    with suppress(psutil.NoSuchProcess):
        process.send_signal(signal)
