"""One GET, with the allowlist and the rule on private addresses applied at every redirect."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import httpx

from pikit_core import ToolError
from pikit_core.http import Client, HttpError, TooLargeError

from ._addresses import is_plainly_private
from ._allowlist import Allowlist, allowlist_file, http_is_off
from ._rules import Rule, host_of, web_url
from ._transport import JudgingTransport, PrivateAddressError

_ACCEPT = "text/markdown, text/html;q=0.9, */*;q=0.8"
_NO_LOGIN = "The page needs a login or turns programs away. Try another source, or a browser."
_ADVICE = {401: _NO_LOGIN, 403: _NO_LOGIN, 404: "Check the URL, or search for the page."}


class NotListedError(ToolError):
    def __init__(self, url: httpx.URL) -> None:
        super().__init__(f"{url} is not on the allowlist.")
        self.url = url


def url_from(text: str | httpx.URL) -> httpx.URL:
    try:
        return web_url(text)
    except ValueError as error:
        raise ToolError(f"{error}.") from error


@dataclass(frozen=True)
class Policy:
    allowlist: Allowlist | None = None
    private: Sequence[Rule] = ()
    granted: Collection[httpx.URL] = ()
    """What the user has allowed for this call."""

    @property
    def limits(self) -> Allowlist:
        return self.allowlist or Allowlist()

    def may_be_private(self, url: httpx.URL) -> bool:
        return self.limits.allow_private_networks or any(rule.matches(url) for rule in self.private)

    def check(self, url: httpx.URL) -> None:
        """Before any look-up, since even that tells a name's owner something."""
        if is_plainly_private(host_of(url)) and not self.may_be_private(url):
            raise PrivateAddressError(url)
        if self.allowlist and self.allowlist.bars_scheme(url):
            raise ToolError(f"{url} was not read. {http_is_off()} Try https.")
        if self.allowlist and not (self.allowlist.lists(url) or url in self.granted):
            raise NotListedError(url)


@dataclass
class _Browser(Client):
    policy: Policy = field(default_factory=Policy)

    async def approve(self, url: httpx.URL) -> None:
        self.policy.check(url_from(url))


async def fetch(url: httpx.URL, policy: Policy) -> httpx.Response:
    limits = policy.limits
    browser = _Browser(
        host_of(url),
        advice=_ADVICE,
        timeout=limits.timeout_ms / 1000,
        max_bytes=limits.max_response_bytes,
        max_redirects=limits.max_redirects,
        transport=JudgingTransport(policy.may_be_private),
        policy=policy,
    )
    try:
        async with browser:
            return await browser.request("GET", str(url), headers={"accept": _ACCEPT, "user-agent": limits.user_agent})
    except TooLargeError as error:
        setting = f", which is maxResponseBytes in {allowlist_file()}" if policy.allowlist else ""
        limit = f"{limits.max_response_bytes:,} bytes{setting}"
        raise ToolError(f"{url} is over the limit of {limit}. Look for a smaller page.") from error
    except HttpError as error:
        if error.response and error.response.has_redirect_location:
            target = browser.quote(error.response.headers["location"])
            raise ToolError(f"{url} redirects to {target}, and maxRedirects is 0. Read that instead.") from error
        raise
