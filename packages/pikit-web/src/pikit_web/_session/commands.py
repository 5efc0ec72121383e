"""`/web`, `/web-background` and `/web-tailscale`."""

from pikit_core import PikitError, settings_file, spelling

from .._discovery import ask_daemon
from .._protocol import Publication
from .._settings import WebSession


async def web(session: WebSession, _text: str) -> None:
    """Show the link that opens this session in a browser"""
    await _start()
    await _show_link(session, "")


async def background(session: WebSession, _text: str) -> None:
    """Make sure that the web app stays reachable after this Pi has gone"""
    await _start()
    publication = Publication.model_validate(await ask_daemon("tailscale"))
    lead = "The web daemon goes on after this Pi exits, and can resume this session.\n"
    await _show_link(session, lead + f"{publication}\n" * bool(publication.error))


async def tailscale(session: WebSession, text: str) -> str:
    """Publish the web app to your tailnet: on [SERVICE], off or status"""
    match text.lower().split():
        case ["on", *service] if len(service) < 2:
            _configure(session, enabled=True, serviceName="".join(service))
        case ["off"]:
            _configure(session, enabled=False)
        case [] | ["status"]:
            pass
        case _:
            raise PikitError("Use /web-tailscale on [SERVICE], off or status.")
    await _start()
    publication = Publication.model_validate(await ask_daemon("tailscale"))
    if publication.error:
        raise PikitError(str(publication))
    return str(publication)


def _configure(session: WebSession, **values: object) -> None:
    with session.feature.settings.edit(settings_file()) as section:
        key = spelling(section, "tailscale")
        saved = session.feature.settings.read(settings_file()).tailscale.model_dump(exclude_defaults=True)
        section[key] = {name: value for name, value in (saved | values).items() if value != ""}


async def _start() -> None:
    from .._launch import ensure_daemon

    await ensure_daemon()


async def _show_link(session: WebSession, lead: str) -> None:
    link = await ask_daemon("link", session=session.id)
    if session.at_terminal:
        # With the whole id, Pi would cut it in two at 80 columns, and it could be neither clicked nor copied.
        link = link.replace(f"#/s/{session.id}", f"#/open/{session.id[-8:]}")
    # A passing message, because the link is a key, and a session file is often shared.
    session.notify(lead + link)
