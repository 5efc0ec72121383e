"""Web Push. Its libraries are imported only once a device has opted in."""

import asyncio
import json
import logging
from collections import Counter

from pikit_core import one_line

from .store import Store
from .views import Subscription

_log = logging.getLogger(__name__)
# Push services demand an address of the sender, and some refuse one that cannot exist.
_SENDER = "pikit@example.com"
_LIFETIME_SECONDS = 3600


class Push:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._sending: set[asyncio.Task[None]] = set()
        self.looking: Counter[str] = Counter()
        """The devices that have the app on their screens."""

    @property
    def public_key(self) -> str:
        return self._keys()[2]

    def subscribe(self, subscription: Subscription, device: str) -> None:
        self._store.subscribe(subscription.endpoint, device, json.dumps(subscription.keys))

    def send(self, session: str, title: str, body: str, *, to_unpaired: bool) -> None:
        message = {"session": session, "title": one_line(title, 80), "body": one_line(body)}
        for endpoint, device, keys in self._store.subscriptions():
            if (self.looking[device] <= 0) if device else to_unpaired:
                task = asyncio.create_task(self._deliver(endpoint, json.loads(keys), message))
                self._sending.add(task)
                task.add_done_callback(self._sending.discard)

    async def _deliver(self, endpoint: str, keys: dict[str, str], message: dict[str, str]) -> None:
        from webpush import WebPush
        from webpush.types import WebPushSubscription

        from pikit_core.http import Client, HttpError

        private, public, _ = self._keys()
        try:
            sender = WebPush(private.encode(), public.encode(), _SENDER, _LIFETIME_SECONDS)
            sealed = sender.get(message, WebPushSubscription.model_validate({"endpoint": endpoint, "keys": keys}))
            headers = {name: str(value) for name, value in sealed.headers.items()} | {"urgency": "high"}
            async with Client("The push service", timeout=20) as client:
                await client.request("POST", endpoint, content=sealed.encrypted, headers=headers)
        except (HttpError, ValueError) as error:
            if isinstance(error, HttpError) and error.status in (404, 410):
                self._store.unsubscribe(endpoint)
            else:
                _log.warning("A notification was not sent: %s", error)

    def _keys(self) -> list[str]:
        if not self._store.fact("vapid"):
            from webpush.vapid import VAPID

            private, public, for_browsers = VAPID.generate_keys()
            self._store.set_fact("vapid", json.dumps([private.decode(), public.decode(), for_browsers]))
        return list(json.loads(self._store.fact("vapid")))
