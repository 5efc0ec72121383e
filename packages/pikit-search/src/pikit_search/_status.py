"""This feature's line in /pikit."""

from pikit_core import plural

from ._settings import SearchSession, tavily_key


def status(session: SearchSession) -> str:
    # Here, in the handler's thread, since it imports httpx.
    from ._allowlist import read_allowlist

    allowlist = read_allowlist()
    reach = f"by an allowlist of {plural(len(allowlist.allowed), 'rule')}" if allowlist else "any public site"
    browser = " Chrome DevTools is on." * session.settings.chrome_devtools
    return f"Searches with {'Tavily' if tavily_key() else 'DuckDuckGo'}, and reads {reach}.{browser}"
