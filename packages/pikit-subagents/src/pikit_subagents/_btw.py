"""/btw: a side question to a copy of the conversation."""

import os

from pikit_core import PikitError, clip
from pikit_core.supervision import READING_TOOLS, Job, Run, Supervisor, read_transcript

from ._settings import SubagentSession
from ._status import show_in_footer

NAME = "btw"
_CARD_CHARS = 2000
_ASIDE = (
    "The user has a side question. Another agent carries on with the work above: do not continue it, and change "
    "nothing. Answer briefly."
)


class SideThread:
    """One question and its follow-ups."""

    def __init__(self, session: SubagentSession) -> None:
        self._session = session
        self.supervisor = Supervisor.of(session)
        self.run: Run | None = None

    async def ask(self, question: str) -> None:
        if self.run:
            return await self.supervisor.send(self.run, question)
        level = await self._session.call("pi.getThinkingLevel")
        job = Job(name=NAME, prompt=question, instructions=_ASIDE, thinking_level=level, tools=[*READING_TOOLS])
        job.extensions = [*map(os.path.expanduser, self._session.settings.extensions)]
        self.run = await self.supervisor.start(
            job.model_copy(update={"fork": True, "read_only": True, "silent": True, "at_once": True})
        )
        return show_in_footer(self._session)

    async def card(self, question: str) -> None:
        """Once answered: a note in the transcript, which the model does not see."""
        if self.run:
            await self.supervisor.wait([self.run])
            run = self.supervisor.refreshed(self.run)
            replies = [each.text for each in read_transcript(run) if each.role == "assistant" and each.text]
            answer = "".join(replies[-1:]) if run.state == "done" else f"{run.state}: {run.detail}"
            await self._session.record(NAME, {"question": question, "answer": answer, "run": run.id})
            self._session.show(
                f"btw: {question}\n{clip(answer, _CARD_CHARS) if self._session.mode == 'tui' else answer}"
            )


async def command(session: SubagentSession, text: str) -> None:
    """Ask a side question, which the agent will not see; /btw + TEXT follows up"""
    thread = SideThread(session)
    question = text.removeprefix("+").strip()
    if not question or text.startswith("+"):
        earlier = [run for run in thread.supervisor.children() if run.job.silent and run.name.startswith(NAME)]
        thread.run = earlier[-1] if earlier else None
    if question:
        await thread.ask(question)
    if not session.at_terminal:
        if not question:
            raise PikitError("Give the question: /btw QUESTION")
        return await thread.card(question)
    asked = await session.screen("pikit_subagents._screens:SideScreen", thread, text="", max_rows=20)
    if last := asked or question:
        session.spawn(thread.card(last), lasting=True)
    return None


async def shortcut(session: SubagentSession) -> None:
    """Ask what is in the editor as a side question"""
    text = await session.call("ctx.ui.getEditorText")
    await session.call("ctx.ui.setEditorText", "")
    try:
        await command(session, text.strip())
    except PikitError:
        await session.call("ctx.ui.setEditorText", text)
        raise
