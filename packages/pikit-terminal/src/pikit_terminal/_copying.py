"""The commands that copy."""

from collections.abc import AsyncIterator

from pikit_core import Message, PikitError, one_line, plural

from ._settings import TerminalSession

_ENTRIES_SEARCHED = 500


async def copy_last(session: TerminalSession, _text: str) -> str | None:
    """Copy the last reply"""
    if not (reply := await anext(_replies(session), None)):
        raise PikitError("There is no reply to copy.")
    return await _copy(session, reply, "the last reply")


async def copy_block(session: TerminalSession, text: str) -> str | None:
    """Copy a code block from the last reply that has any: /copy-block [NUMBER]"""
    from markdown_it import MarkdownIt

    async for reply in _replies(session):
        if blocks := [each.content for each in MarkdownIt().parse(reply) if each.type in ("fence", "code_block")]:
            break
    else:
        raise PikitError("No recent reply has a code block.")
    if not text and len(blocks) > 1:
        labels = [f"{number}. {one_line(block, 70)}" for number, block in enumerate(blocks, 1)]
        if not (answer := await session.choose("Copy which block?", labels)):
            return "\n".join(labels) if answer.outcome == "nobody" else None
        text = str(answer.value).partition(".")[0]
    if text and text not in map(str, range(1, len(blocks) + 1)):
        raise PikitError(f"That reply has {plural(len(blocks), 'code block')}. Give the number of one.")
    # Without its last line end, which would make a shell run it on pasting.
    return await _copy(session, blocks[int(text or 1) - 1].removesuffix("\n"), "the code block")


async def copy_session_id(session: TerminalSession, _text: str) -> str | None:
    """Copy this session's id"""
    return await _copy(session, session.id, session.id)


async def _replies(session: TerminalSession) -> AsyncIterator[str]:
    """The latest first, an entry at a time."""
    entry = await session.call("ctx.sessionManager.getLeafEntry")
    for _ in range(_ENTRIES_SEARCHED):
        if not entry:
            return
        if entry.get("message", {}).get("role") == "assistant" and (text := Message(**entry["message"]).text.strip()):
            yield text
        entry = entry["parentId"] and await session.call("ctx.sessionManager.getEntry", entry["parentId"])


async def _copy(session: TerminalSession, text: str, what: str) -> str | None:
    """One who is elsewhere has another clipboard, and is shown the text."""
    if not session.at_terminal:
        return text
    await session.call("sdk.copyToClipboard", text)
    session.notify(f"Copied {what}.")
    return None
