"""The words that search, recall and duplicate detection go by."""

import re
import unicodedata
from collections.abc import Set
from functools import lru_cache

import snowballstemmer

_FILLER = frozenset(
    """
    a about above after again all also am an and any anyone anything are aren as at be because been before being below
    between both but by can cannot could couldn d did didn do does doesn doing don down during each else etc even ever
    every few for from further had has hasn have haven having he hello her here hers hi him his how i if in instead into
    is isn it its itself just let ll m may me might more most much must my no nor not now of off ok okay on once only
    onto or other our ours out over own per please rather re really s same shall she should shouldn so some something
    still such t than thank thanks that the their them then there these they this those though through to too under
    unless until up us ve very via was wasn we were what when whenever where whether which while who why will with
    without won would yes yet you your
    """.split()
)
# Scripts that are written without spaces are indexed by pairs of characters.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+(?:\+\+|#(?!\w))?")
_CAMEL_PART = re.compile(r"[A-Z]+(?![a-z]{2})|[A-Z]?[a-z]+")
_MAX_WORD_CHARS = 64


def terms_of(text: str) -> list[str]:
    """Stems, in order, without filler. `retryCount` gives its parts as well as itself."""
    return [term for word in _WORD.findall(unicodedata.normalize("NFKC", text)) for term in _terms_of_word(word)]


@lru_cache(maxsize=8192)
def _terms_of_word(word: str) -> tuple[str, ...]:
    if re.match(f"[{_UNSPACED}]", word):
        return tuple(word[place : place + 2] for place in range(max(len(word) - 1, 1)))
    if len(word) > _MAX_WORD_CHARS:
        return ()
    parts = _CAMEL_PART.findall(word) if word.isalpha() else []
    spelt = (each.replace("++", "plusplus").replace("#", "sharp") for each in [word, *parts * (len(parts) > 1)])
    folded = (re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", each.casefold())) for each in spelt)
    # A stemmer must not be shared between threads, and costs next to nothing to make.
    return tuple(snowballstemmer.stemmer("english").stemWords([each for each in folded if each not in _FILLER]))


def repeats(new: Set[str], old: Set[str]) -> bool:
    """Whether a text with the `new` terms says much the same as one with the `old`, or only a part of it."""
    shared = len(new & old)
    if min(len(new), len(old)) < 4:
        return bool(new) and new == old
    return 2 * shared >= 0.68 * (len(new) + len(old)) or (shared >= 0.85 * len(new) and len(old) <= 5 * len(new))
