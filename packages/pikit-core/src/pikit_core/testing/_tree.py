"""Pi's /tree, which RPC lacks."""

from .._session import Session


async def go_back(session: Session, text: str) -> None:
    """Go to just before the prompt that has this text"""
    entries = await session.call("ctx.sessionManager.getBranch")
    prompts = [each for each in entries if each.get("message", {}).get("role") == "user"]
    await session.call("ctx.navigateTree", next(each["id"] for each in prompts if text in str(each["message"])))
