"""When a provider says that it will take requests again."""

import re
from collections.abc import Iterator, Mapping

from pikit_core import seconds_until

_IN_TEXT = re.compile(
    r'(?:try again|retry|resets?) (?:in|after) ~?((?:[\d.]{1,12} ?[a-z]{1,12} ?){1,4})|"resets_at": ?(\d+)'
)
_DATE_IN_TEXT = re.compile(r"(\d{4}-\d\d-\d\d)(?: at | |T)(\d\d:\d\d(?::\d\d)?)(?: UTC|Z)")

# The header that says a limit is used up, what it then holds, and the header that says until when.
_LIMITS = (
    (re.compile(r"(anthropic-ratelimit-[\w-]+)-remaining"), r"0", r"\1-reset"),
    (re.compile(r"(anthropic-ratelimit-unified(?:-5h|-7d)?)-status"), r"rejected", r"\1-reset"),
    (re.compile(r"x-ratelimit-remaining(-\w+|)"), r"0", r"x-ratelimit-reset\1"),
    (re.compile(r"(x-codex-(?:primary|secondary))-used-percent"), r"[1-9]\d\d+(\.\d+)?", r"\1-reset-at"),
)
_TOKEN_RESETS = ("x-ratelimit-reset-tokens", "anthropic-ratelimit-tokens-reset")


def seconds_until_reset(headers: Mapping[str, str], message: str, now: float) -> float | None:
    """By `retry-after`; else by the limits that are used up; else by the error's words; else by the token limit."""
    stated = _IN_TEXT.search(message.lower())
    sources = (
        [f"{headers.get('retry-after-ms', '')}ms"],
        [headers.get("retry-after", "")],
        [*_exhausted_resets(headers)],
        [stated[1] or stated[2]] if stated else [],
        [f"{dated[1]}T{dated[2]}Z"] if (dated := _DATE_IN_TEXT.search(message)) else [],
        # A request can be too large for what is left of a limit that is not used up.
        [headers.get(name, "") for name in _TOKEN_RESETS if "token" in message.lower()],
    )
    for values in sources:
        if waits := [wait for value in values if (wait := seconds_until(value, now)) is not None]:
            return max(waits)
    return None


def _exhausted_resets(headers: Mapping[str, str]) -> Iterator[str]:
    for name, value in headers.items():
        for gauge, exhausted, reset in _LIMITS:
            if (found := gauge.fullmatch(name)) and re.fullmatch(exhausted, value.strip()):
                yield headers.get(found.expand(reset), "")
