"""One session's routing: a tier for each turn, a model for each request, and the next model after a failure."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import dataclass, replace

from pikit_core import (
    THINKING_LEVELS,
    Completion,
    Message,
    ModelRef,
    PikitError,
    Response,
    Route,
    RouteRequest,
    SettingsError,
    ThinkingLevel,
    clip,
    one_line,
    printable,
)

from ._health import note_reply, store_of
from ._pool import ANCHOR, Candidate, Pool, Verdict, first_usable, fitting, rank
from ._report import duration
from ._settings import KEY, PROVIDER, RouterSession, key_of
from ._small_talk import is_go_ahead, is_greeting
from ._store import Decision

_SUMMARY_ERROR = re.compile(r"[Ss]ummarization failed: (?!generation hit)(.*)", re.DOTALL)
_QUEUEING_SECONDS = 5


@dataclass(frozen=True)
class _Turn:
    """What Pi stores on the branch, so that forks and resumed sessions go on as they were."""

    tier: ThinkingLevel | None = None
    classified: bool = False


class Router:
    def __init__(self, session: RouterSession) -> None:
        self._session = session
        self.typed = ""
        self.response: Response | None = None
        self._mid_run = False
        """A message that arrives now steers the work under way, and is no new turn."""
        self._prompt = ""
        self._unrated = False
        self._alone = False
        self._overflowed = False
        self._summariser: ModelRef | None = None
        self._failed_summaries: set[str] = set()
        self._answered: ModelRef | None = None
        self._failed: dict[str, str] = {}
        """The errors of the present request, by model. None is asked twice, so failing over always ends."""

    @property
    def current_model(self) -> ModelRef | None:
        """The one that is selected; on Auto, the one that answered last."""
        selected = self._session.model
        return self._answered if selected and selected.provider == PROVIDER else selected

    async def route(self, request: RouteRequest) -> Route:
        if request.reason in ("user", "continuation"):
            self._failed.clear()
        pool = await self._pool()
        saved = request.state or {}
        # By name, since a newer release may have saved more.
        turn = _Turn(saved.get("tier"), saved.get("classified", False))
        if request.reason == "user" and not self._mid_run and request.recent and request.recent[-1].role == "user":
            self._prompt = request.recent[-1].text
            verdict, stay = await self._assess(pool, request, turn)
        else:
            how = "failover" if self._failed else "moved"
            verdict, stay = Verdict(_pinned(request) or turn.tier or ANCHOR, how), True
        tier = pool.resolve(verdict.level)
        chosen, why = self._choose(pool, request, tier, stay)
        route = Route(provider=chosen.model.provider, id=chosen.model.id, thinking_level=chosen.effort)
        self.response = None
        if request.reason == "direct":
            self._summariser = chosen.model
            return route
        if verdict.how != "moved" or (request.previous and key_of(request.previous) != chosen.key):
            self._record(verdict, tier, chosen, why)
        after = _Turn(tier, turn.classified or verdict.how.endswith("classifier"))
        return route if after == turn else route.model_copy(update={"state": vars(after)})

    def fails_over(self, reply: Completion) -> bool:
        """Learn from a reply, whoever chose its model. True if Auto did, and the request should be routed again."""
        model = ModelRef(provider=reply.message.provider, id=reply.message.model)
        reply.response, self.response = self.response, None
        self._answered = model
        self._overflowed = reply.overflow and reply.message.stop_reason == "error"
        self._mid_run = bool(reply.message.tool_calls) or self._overflowed
        # The router's own errors come as replies too, from the virtual model.
        if model.provider == PROVIDER or not self._is_configured(model):
            return False
        failure = note_reply(self._session, model, reply)
        on_auto = self._session.model and self._session.model.provider == PROVIDER
        # With no other model to go to, Pi's own patient retries are the best there is.
        if failure and on_auto and not (self._alone and reply.transient):
            self._failed[key_of(model)] = f"{model}: {failure.error}"
            if self._session.mode == "tui" and not self._session.agent_name:
                self._session.notify(f"Auto is moving on from {model}: {failure.kind}. /usage routing has more.")
            return True
        self._failed.clear()
        return False

    async def compaction_failed(self, error: str) -> None:
        """Pi routes a summary once, however often it retries. So the model cools, and the next one goes elsewhere."""
        model, self._summariser = self._summariser, None
        if not model or not (cause := _SUMMARY_ERROR.search(error)):
            return
        message = Message(role="assistant", stop_reason="error", error_message=cause[1])
        failure = note_reply(self._session, model, Completion(message=message, response=self.response))
        # Each model counts once in a run, so that this ends.
        if failure and self._overflowed and not self._alone and key_of(model) not in self._failed_summaries:
            self._failed_summaries.add(key_of(model))
            await self._have_pi_go_on()

    async def _have_pi_go_on(self) -> None:
        """After an overflow, Pi ends the run unless a message is queued; and only the user's earns another summary."""
        await self._session.send("Continue.", deliver_as="steer")
        with suppress(TimeoutError):
            async with asyncio.timeout(_QUEUEING_SECONDS):
                while not await self._session.call("ctx.hasPendingMessages"):  # noqa: ASYNC110
                    await asyncio.sleep(0.01)

    def end_run(self) -> None:
        self._mid_run = self._overflowed = False
        self._failed_summaries.clear()

    def _is_configured(self, model: ModelRef) -> bool:
        # Bad settings are reported when Auto is used, not on turns that do not need them.
        with suppress(SettingsError):
            return any(key_of(entry) == key_of(model) for _, entry in self._session.settings.entries)
        return False

    async def _pool(self) -> Pool:
        session = self._session
        if not session.settings.entries:
            from ._setup import offer_setup

            await offer_setup(session)
        settings = session.settings
        pool = Pool(settings, await session.models([entry for _, entry in settings.entries]))
        missing = ", ".join(dict.fromkeys(map(str, pool.missing)))
        remedy = f"Compare {KEY} in settings.json with `pi --list-models`, or use /login."
        if not pool.candidates:
            raise SettingsError(
                printable(f"Pi has none of Auto's models, or no credentials for them: {missing}. {remedy}")
            )
        if missing:
            session.notify(
                f"Auto skips {missing}: unknown to Pi, or without credentials. {remedy}", "warning", once=True
            )
        return pool

    async def _assess(self, pool: Pool, request: RouteRequest, turn: _Turn) -> tuple[Verdict, bool]:
        """The level of a new turn, and whether it should stay on the last model to keep the prompt cache."""
        pinned = _pinned(request)
        go_ahead = is_go_ahead(self._prompt)
        if pinned:
            own = {each.key for each in pool.candidates if each.tier == pinned}
            stay = go_ahead and turn.tier is not None and request.previous and key_of(request.previous) in own
            return Verdict(pinned, "pinned"), bool(stay)
        if go_ahead and not self._unrated:
            # After a model that was picked by hand, Auto's last tier says little about the work.
            ours = request.previous and any(each.key == key_of(request.previous) for each in pool.candidates)
            level = turn.tier or ANCHOR
            return Verdict(level if ours else max(level, ANCHOR, key=rank), "go-ahead"), True
        if len(pool.tiers) == 1:
            return Verdict(ANCHOR, "only tier"), False
        if is_greeting(self._prompt) and not request.has_images:
            return Verdict(turn.tier or "minimal", "greeting"), True
        # Imported here, because the turns above may be waiting for the host's start.
        from ._classifier import Classifier

        classifier = Classifier(self._session, pool, request, turn.tier if turn.classified else None)
        # Stays set if the user interrupts, so that "continue" has the request rated after all.
        self._unrated = True
        verdict = await (classifier.fast() if turn.classified else classifier.agent(self.typed))
        self._unrated = False
        return verdict, False

    def _choose(self, pool: Pool, request: RouteRequest, tier: ThinkingLevel, stay: bool) -> tuple[Candidate, str]:
        order = pool.order(tier)
        fit = fitting(order, request.context_tokens, request.has_images)
        self._alone = len(fit) == 1
        left = [each for each in fit if request.reason == "direct" or each.key not in self._failed]
        if not left:
            errors = "".join(f"\n- {error}" for error in self._failed.values())
            # "Rate limit" and "billing" also tell Pi that this is no overflow, and not to be retried.
            raise PikitError(
                f"Every model that Auto can use failed. Check each one's rate limit, billing and login:{errors}"
            )
        cooling = store_of(self._session).cooling(each.model for each in order)
        previous = request.previous if stay else None
        if previous and (same := [each for each in left if each.key == key_of(previous) and each.key not in cooling]):
            return replace(same[0], effort=previous.thinking_level or same[0].effort), "stayed for the prompt cache"
        chosen = first_usable(left, cooling)
        passed = []
        for each in order[: order.index(chosen)]:
            if each.key in self._failed:
                passed.append(self._failed[each.key])
            elif each in fit:
                passed.append(f"{each.model} is cooling down ({cooling[each.key].kind})")
            else:
                passed.append(
                    f"{each.model} {'takes no images' if each.holds(request.context_tokens) else 'is too small'}"
                )
        if (rest := cooling.get(chosen.key)) and not (self._alone and request.reason == "retry"):
            passed.append("last resort: no model is healthy")
            wait = duration(rest.until - time.time())
            self._session.notify(
                f"Auto has no healthy model. Trying {chosen.model} anyway ({rest.kind}, {wait} left).", "warning"
            )
        return chosen, "; ".join(passed)

    def _record(self, verdict: Verdict, tier: ThinkingLevel, chosen: Candidate, why: str) -> None:
        stepped = f"{verdict.level} has no model" if tier != verdict.level and verdict.how != "only tier" else ""
        decision = Decision(
            prompt=one_line(self._prompt, 120),
            how=verdict.how,
            reply=printable(clip(verdict.reply, 2000)),
            level=verdict.level,
            tier=chosen.tier,
            model=str(chosen.model),
            effort=chosen.effort,
            why="; ".join(filter(None, (verdict.why, stepped, why))),
        )
        store_of(self._session).record(decision)


def _pinned(request: RouteRequest) -> ThinkingLevel | None:
    return next((level for level in THINKING_LEVELS if level == request.model.id), None)
