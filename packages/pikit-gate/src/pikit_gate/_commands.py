"""The slash commands."""

import os

from pikit_core import PikitError, Segment, one_line

from ._gate import Gate
from ._grants import is_path
from ._secrets import vault
from ._settings import GateSession
from ._store import Grant


async def allow(session: GateSession, text: str) -> str:
    """Allow a path or a command without asking: /allow PATTERN [turn|session]"""
    pattern, _, scope = text.rpartition(" ")
    if scope.lower() not in ("turn", "session") or not pattern:
        pattern, scope = text, "session"
    pattern, scope = pattern.strip(), scope.lower()
    if len(pattern) > 1 and pattern[0] == pattern[-1] and pattern[0] in "\"'`":
        pattern = pattern[1:-1]
    if not pattern.strip("*/ "):
        raise PikitError("Name a path or a command: /allow ~/notes/, or /allow git push turn.")
    gate = session.state(Gate)
    gate.store.grant(Grant(gate.owners[scope], "pattern", pattern, pattern))
    return f"Allowed for this {scope}: the {'path' if is_path(pattern) else 'command'} {pattern}"


async def allowed(session: GateSession, _text: str) -> str:
    """List what is allowed without asking"""
    lines = [
        f"{number:2}. {grant.scope}: {grant.label}" for number, grant in enumerate(session.state(Gate).all_grants(), 1)
    ]
    return "\n".join(lines) or "Nothing has been granted."


async def revoke(session: GateSession, text: str) -> str:
    """Take back a grant: /revoke NUMBER, PATTERN or all"""
    gate = session.state(Gate)
    grants = gate.all_grants()
    if not text and grants:
        labels = {f"{number}. {one_line(grant.label)}": str(number) for number, grant in enumerate(grants, 1)}
        if not (answer := await session.choose("Revoke which grant?", [*labels])):
            return "Nothing was revoked."
        text = labels[str(answer.value)]
    chosen = [
        grant
        for number, grant in enumerate(grants, 1)
        if text in ("all", str(number), grant.key, grant.label, grant.label.removeprefix("exactly "))
    ]
    if not chosen:
        raise PikitError(f"No grant matches {text or 'that'}. /allowed lists them, by number.")
    for grant in chosen:
        gate.store.revoke(grant)
    return "\n".join(f"Revoked: {grant.label}" for grant in chosen)


async def guard(session: GateSession, text: str) -> str:
    """Freeze all edits outside a path, by default the working directory"""
    path = os.path.realpath(session.cwd / os.path.expanduser(text.strip("\"'")))
    if not os.path.exists(path):
        raise PikitError(f"{path} does not exist. Name the directory or file that may still be edited.")
    session.state(Gate).store.freeze(session.origin.id, path)
    show_freeze(session)
    return f"Edits are confined to {path}. Everything else is frozen until /unfreeze."


async def unfreeze(session: GateSession, _text: str) -> str:
    """Allow edits everywhere again"""
    session.state(Gate).store.freeze(session.origin.id, None)
    show_freeze(session)
    return "Nothing is frozen."


async def status(session: GateSession, _text: str) -> str:
    """Show what the gate asks about, its rules, and what is frozen"""
    gate = session.state(Gate)
    settings, frozen = gate.settings, gate.store.frozen(session.origin.id)
    files = ", ".join(str(rules.file) for rules in gate.policy.rules())
    return "\n".join(
        [
            f"Edits       {f'confined to {frozen}; the rest is frozen' if frozen else 'not frozen'}",
            f"Asks from   {settings.block_level} risk",
            f"Classifier  {settings.model or 'the selected model'}; if it fails, {settings.fallback}",
            f"Rules file  {f'{files}; on a violation, {settings.on_violation}' if files else 'none'}",
            f"Grants      {len(gate.all_grants())}",
            f"Vault       {', '.join(f'${name}' for name in vault.variables()) or 'empty'}",
        ]
    )


def show_freeze(session: GateSession) -> None:
    gate = session.state(Gate)
    # One that is bound by another session would not hear when that lifts its freeze.
    frozen = None if gate.is_bound else gate.store.frozen(session.origin.id)
    text = f"edits only in {gate.policy.places.describe(frozen or '')}"
    session.set_segment(
        "freeze",
        Segment(text=text, short="frozen", tone="warning", priority=88, action="/guard-status") if frozen else None,
    )
