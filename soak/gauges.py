"""Memory, descriptors and threads over the stretch in which nothing is killed."""

import statistics
from collections import defaultdict
from collections.abc import Iterator

from .processes import host_of
from .world import SoakError, World

MIN_SAMPLES = 200
_MIB = 2**20
_ROOM = {"MiB": 4, "descriptors": 4, "threads": 4}
# V8 grows its heap in steps, and Pi keeps every entry of the conversation, as objects.
_PI_ROOM_MIB, _PI_BYTES_PER_BYTE = 40, 10


class Gauges:
    def __init__(self, world: World) -> None:
        self._world = world
        self._series: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
        self._file: list[float] = []
        self._pids: dict[str, int] = {}

    def sample(self) -> None:
        world = self._world
        self._file.append(world.session_file.stat().st_size / _MIB)
        watched = {"Pi": world.process, "host": host_of(world.process), "daemon": world.processes.daemon()}
        for name, process in watched.items():
            if not process or self._pids.setdefault(name, process.pid) != process.pid:
                raise SoakError(f"The {name} ended, though nothing killed it.")
            self._series[name, "MiB"].append(process.memory_info().rss / _MIB)
            self._series[name, "descriptors"].append(process.num_fds())
            self._series[name, "threads"].append(process.num_threads())

    @property
    def enough(self) -> bool:
        return len(self._file) >= MIN_SAMPLES

    def summary(self) -> list[str]:
        if not self.enough:
            return [f"Growth was not judged: that takes {MIN_SAMPLES} turns without kills."]
        series = {**self._series, ("session file", "MiB"): self._file}
        return ["{} {}: {:.1f} to {:.1f}".format(*key, *_ends(values)) for key, values in series.items()]

    def problems(self) -> Iterator[str]:
        for (name, unit), values in self._series.items() if self.enough else ():
            (early, late), room = _ends(values), float(_ROOM[unit])
            if (name, unit) == ("Pi", "MiB"):
                shorter, longer = _ends(self._file)
                room = _PI_ROOM_MIB + _PI_BYTES_PER_BYTE * (longer - shorter)
            if late - early > room:
                yield f"The {name} grew from {early:.0f} to {late:.0f} {unit}, which is over {room:.0f} more."


def _ends(values: list[float]) -> tuple[float, float]:
    """Low values of the second quarter and of the last. The first is for warming up, and peaks are work under way."""
    quarter = len(values) // 4
    early, late = (statistics.quantiles(part, n=5)[0] for part in (values[quarter : 2 * quarter], values[-quarter:]))
    return early, late
