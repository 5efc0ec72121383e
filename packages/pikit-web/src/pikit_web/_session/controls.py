"""What a browser can have a session do."""

import asyncio
from typing import Any

from pikit_core import ModelRef, PikitError

from .._protocol import BROWSER_FLAG, Choices
from .._settings import WebSession
from .activity import Activity
from .takeover import RECORD

# Pi's editor takes these itself. From anywhere else they would go to the model as text.
_TERMINAL_COMMANDS = (
    "settings model tree thinking scoped-models export import share bug copy name session changelog hotkeys fork "
    "clone trust login logout new compact resume reload quit"
).split()


async def obey(session: WebSession, activity: Activity, order: str, params: dict[str, Any]) -> Any:
    match order:
        case "prompt":
            await _check_prompt(session, activity, params["text"])
            if session.flags.get(BROWSER_FLAG) and not await session.records(RECORD):
                await session.record(RECORD, True)
            await session.submit(
                params["text"], params["images"], deliver_as="steer" if params["steer"] else "followUp"
            )
        case "abort":
            # The terminal would put the queue into its editor, and the browser puts it into its own.
            typed = await session.call("ctx.ui.getEditorText") if session.mode == "tui" and activity.queue else None
            await session.call("ctx.abort")
            if typed is not None:
                await session.call("ctx.ui.setEditorText", typed)
        case "knows":
            return bool(await session.call("ctx.sessionManager.getEntry", params["entry"]))
        case "answer":
            activity.questions.answer(params["question"], params["value"])
        case "select":
            model = ModelRef.model_validate(params["model"]) if params["model"] else session.model
            if not model:
                raise PikitError("Choose a model first.")
            await session.select(model, params["effort"])
        case "rename":
            await session.call("pi.setSessionName", params["name"])
        case "compact":
            if activity.doing != "idle":
                raise PikitError("The agent is busy. Stop it, or wait, and then compact.")
            await session.call("ctx.compact", {"customInstructions": params["text"]} if params["text"] else {})
        case "choices":
            return Choices(models=await session.models(), commands=await session.call("pi.getCommands"))
        case "entries":
            return await session.entries(params["start"])
        case _:
            raise PikitError(f"This Pi cannot {order}. Restart it.")
    return None


async def _check_prompt(session: WebSession, activity: Activity, text: str) -> None:
    """Pi does not tell an extension that it has refused a prompt, so its reasons are checked here."""
    if text.startswith("/"):
        name = text[1:].partition(" ")[0]
        sources = {each["name"]: each["source"] for each in await session.call("pi.getCommands")}
        if sources.get(name) == "extension":
            return
        if name in _TERMINAL_COMMANDS and name not in sources:
            raise PikitError(f"/{name} works only in Pi's terminal.")
    # A run that has just begun takes a moment to say so.
    for _ in range(10):
        if activity.working or await session.call("ctx.isIdle"):
            break
        await asyncio.sleep(0.05)
    else:
        raise PikitError("Pi is compacting or summarising the conversation. Send this when that is done.")
    if not session.model or not await session.models([session.model]):
        raise PikitError("Pi has no credentials for this session's model. Choose another, or use /login in a terminal.")
