"""What shows only when the web's tools meet subagents, teams and the gate."""

from pikit_core.testing import Page, Site, call, eventually, say

RESULTS = b'<div class="result"><a class="result__a" href="https://a.test/">Found it</a></div>'


async def test_children_get_the_tools_and_only_the_allowlist_asks(sandbox):
    origin = f"http://{Site(sandbox, lambda _visit: Page(RESULTS, headers={'content-type': 'text/html'})).address}"
    sandbox.env["PIKIT_DUCKDUCKGO_URL"] = origin
    sandbox.write(sandbox.agent_dir / "allowlisted-web.json", {"allowHttp": True, "allowPrivateNetworks": True})
    sandbox.write(sandbox.agent_dir / "agents/surfer.md", "---\ntools: WebFetch\nreadOnly: true\n---\nYou surf.")
    sandbox.add_model("second")
    sandbox.install()
    heard = {}

    def child(request):
        for role, use in (
            ("several experts", call("web_search", query="it")),
            ("You surf", call("web_read", url=origin)),
            ("You look into one question", call("web_search", query="that")),
        ):
            if role in request.system:
                assert use.calls[0][0] in request.tools
                assert "web_read" in request.tools
                if request.roles[-1] != "tool":
                    return use
                heard.setdefault(role, []).append(request.last)
                return say("done")
        return None

    sandbox.model.rules.append(child)
    sandbox.model.script(
        call("tool_search", query="fusion agent teammate"),
        call("agent", description="", prompt="go", name="ann", subagent_type="surfer"),
        call("agent", description="", prompt="go", name="bo", subagent_type="researcher"),
        call("fusion", prompt="Why?", panel=["default", "second"], judge="second", scout=False),
        model="default",
    )
    pi = await sandbox.rpc()
    pi.person.answer("Allow once")
    await pi.run("go")
    await eventually(lambda: len(heard.get("several experts", ())) == 2 and len(heard) == 3, lambda: pi.tool_results)
    assert all("Found it" in result for results in heard.values() for result in results), heard
    [question] = pi.person.asked
    assert question.title.startswith("ann: Read a page that is not on the allowlist?")
