"""Who may use the app: pairing, and the credentials that it gives."""

import hashlib
import math
import re
import secrets
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from pikit_core import SettingsError, one_line, settings_file

from .. import feature
from .._settings import WebSettings
from .errors import RefusedError
from .store import Store

LINK_MINUTES = 10
_ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
_CODE_LENGTH = 8
_GUESSES_A_MINUTE = 5


def own_settings() -> WebSettings:
    """No project has a say in who gets in."""
    return feature.settings.read(settings_file())


class Credential(NamedTuple):
    """Neither half admits without the other.

    A browser sends a cookie to every port of its host, and so to any development server there. The key is in the
    page's storage, which is kept apart by port.
    """

    cookie: str
    key: str

    @property
    def digest(self) -> str:
        return _digest(f"{self.cookie} {self.key}")


class Access:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._secrets: dict[str, tuple[float, Callable[[], object]]] = {}
        self._wrong_guesses: deque[float] = deque(maxlen=_GUESSES_A_MINUTE)

    @property
    def open_to_all(self) -> bool:
        with suppress(SettingsError):
            return own_settings().auth == "none"
        return False

    def device(self, credential: Credential) -> str | None:
        return self._store.device_with(credential.digest) if all(credential) else None

    def admits(self, credential: Credential) -> bool:
        return bool(self.device(credential)) or self.open_to_all

    def token(self, *, expires: bool = True, on_use: Callable[[], object] = lambda: None) -> str:
        return self._offer(secrets.token_urlsafe(16), expires, on_use)

    def code(self) -> str:
        code = self._offer("".join(secrets.choice(_ALPHABET) for _ in range(_CODE_LENGTH)), True, lambda: None)
        return f"{code[:4]}-{code[4:]}"

    def withdraw(self, secret: str) -> None:
        self._secrets.pop(_digest(secret), None)

    def pair(self, secret: str, name: str) -> Credential:
        """Spend a link's token or a code."""
        # A token cannot be guessed, so those who guess at codes cannot lock its holder out.
        offer = self._take(secret) if len(secret) > 2 * _CODE_LENGTH else self._take_code(secret)
        if not offer:
            raise RefusedError(403, "That code or link is wrong, used or expired. `pikit web pair` gives a new one.")
        credential = Credential(secrets.token_urlsafe(32), secrets.token_urlsafe(24))
        self._store.add_device(secrets.token_hex(3), credential.digest, one_line(name, 60) or "A browser")
        offer()
        return credential

    def _take_code(self, typed: str) -> Callable[[], object] | None:
        guesses, now = self._wrong_guesses, time.monotonic()
        if len(guesses) == _GUESSES_A_MINUTE and guesses[0] > now - 60:
            raise RefusedError(429, "Too many wrong codes. Wait a minute.")
        if not (offer := self._take(re.sub(r"[\W_]", "", typed).upper())):
            guesses.append(now)
        return offer

    def _take(self, secret: str) -> Callable[[], object] | None:
        until, on_use = self._secrets.pop(_digest(secret), (0, None))
        return on_use if time.time() < until else None

    def _offer(self, secret: str, expires: bool, on_use: Callable[[], object]) -> str:
        now = time.time()
        self._secrets = {key: offer for key, offer in self._secrets.items() if offer[0] > now}
        self._secrets[_digest(secret)] = now + LINK_MINUTES * 60 if expires else math.inf, on_use
        return secret


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
