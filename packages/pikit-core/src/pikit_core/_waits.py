"""The ways in which services say how long to wait."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION = re.compile(r"(\d+(?:\.\d+)?)\s*(ms|milli|s|m|h|d)")
# A larger number of seconds is an instant, not a duration.
_EPOCH = 1e9


def seconds_until(value: str, now: float) -> float | None:
    """From seconds, an epoch, a duration such as `6m0s`, an RFC 3339 instant or an HTTP date. None if it is past."""
    seconds = _seconds(value.strip(), now)
    return seconds if seconds is not None and seconds >= 0 else None


def _seconds(value: str, now: float) -> float | None:
    """From seconds, an epoch, a duration such as `6m0s`, an RFC 3339 instant or an HTTP date."""
    with suppress(ValueError):
        number = float(value)
        seconds = number / 1000 if number > _EPOCH * 1000 else number
        return (seconds - now if seconds > _EPOCH else seconds) if math.isfinite(number) else None
    if _DURATION.match(value):
        return sum(float(count) * _UNITS.get(unit, 0.001) for count, unit in _DURATION.findall(value[:100]))
    from email.utils import parsedate_to_datetime

    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            instant = parse(value)
            return instant.replace(tzinfo=instant.tzinfo or UTC).timestamp() - now
    return None
