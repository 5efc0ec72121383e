import json

import pytest
from pydantic import BaseModel

from pikit_core import Feature, FeatureError, Tool, ToolError
from pikit_core.testing import call, eventually


async def test_hints_and_docstring_become_the_schema(kitchen):
    pi = await kitchen.rpc()
    await pi.run("hi")
    tools = {tool["function"]["name"]: tool["function"] for tool in kitchen.model.requests[0].body["tools"]}
    assert tools["greet"]["description"] == "Greet someone by name."
    assert tools["greet"]["parameters"] == {
        "type": "object",
        "properties": {"name": {"type": "string", "description": "Whom"}},
        "required": ["name"],
    }
    assert tools["shift"]["parameters"]["properties"]["point"]["properties"]["title"] == {"type": "string"}
    assert "$ref" not in json.dumps(tools)


async def test_an_unknown_argument_stops_a_write_and_is_named_by_a_read():
    class Line(BaseModel):
        text: str = ""

    async def save(lines: list[Line], labels: dict[str, str]) -> str:
        saved.append(lines)
        return "Saved."

    saved, given = [], {"lines": [{"txet": "a"}], "labels": {"any": "key"}, "titel": "b"}
    said = "save does not take lines.0.txet, titel. Its parameters are: lines, labels."
    with pytest.raises(ToolError, match=f"Nothing was done. {said}"):
        await Tool(save).run(None, given)
    assert not saved
    read = await Tool(save, read_only=True).run(None, given)
    assert [block["text"] for block in read["content"]] == ["Saved.", f"[Ignored: {said}]"]
    assert len((await Tool(save).run(None, {"lines": [], "labels": {}, "titel": None}))["content"]) == 1


async def test_tools_get_settings_flags_and_typed_arguments(kitchen):
    kitchen.configure(kitchen={"greeting": "Hej"})
    kitchen.model.script(call("greet", name="Ada") + call("shift", point={"title": "p", "x": 1}, schema=2))
    pi = await kitchen.rpc("--shout", "--sign", "Bo")
    await pi.run("go")
    assert kitchen.model.requests[1].texts("tool") == ["HEJ, ADA from Bo", '{"title":"p","x":3}']
    assert "noise on stdout" in kitchen.host_log
    assert "noise on descriptor 1" in kitchen.host_log


async def test_failures_reach_the_model_and_the_host_lives(kitchen):
    pi = await kitchen.rpc()
    host = await pi.output_of("/pid")
    kitchen.model.script(*(call("misbehave", how=how) for how in ("planned", "bug", "exit", "unserialisable", "stop")))
    await pi.run("go")
    planned, bug, exited, unserialisable, stopped = pi.tool_results
    assert (planned, bug) == ("try another way", "KeyError: 'bug'")
    assert "StopIteration" in stopped
    assert "exit()" in exited
    assert "serialize" in unserialisable
    assert all(event["isError"] for event in pi.seen("tool_execution_end"))
    assert "Traceback" in kitchen.host_log
    assert await pi.output_of("/pid") == host


async def test_progress_streams_and_abort_cancels_the_task(kitchen):
    kitchen.model.script(call("wait"))
    pi = await kitchen.rpc()
    await pi.prompt("go")
    (update,) = await eventually(lambda: pi.seen("tool_execution_update"))
    assert update["partialResult"]["content"][0]["text"] == "half way"
    await pi.abort()
    await eventually((kitchen.project / "cancelled").exists)


async def test_awkward_text_crosses_unchanged(kitchen):
    name = "a\u2028b\u2029c\r\nd\x85\x00 😀"
    kitchen.model.script(call("greet", name=name), call("greet", name="half \ud83d"))
    pi = await kitchen.rpc()
    await pi.run("line\u2028separator")
    assert pi.tool_results == [f"Hello, {name}", "Hello, half \ud83d"]


async def test_writers_of_one_file_take_turns(kitchen):
    file = kitchen.write("list.txt", "")
    kitchen.model.script(
        call("append_slowly", path="list.txt", text="a") + call("append_slowly", path="./list.txt", text="b")
    )
    await (await kitchen.rpc()).run("go")
    assert file.read_text() == "ab"


async def test_print_and_json_modes(kitchen):
    kitchen.model.script(call("greet", name="Ada"), "done", call("greet", name="Bo"), "done")
    printed = kitchen.run("pi", "-p", "go")
    assert (printed.stdout, printed.stderr) == ("done\n", "")
    assert kitchen.model.requests[1].last == "Hello, Ada"
    events = [json.loads(line) for line in kitchen.run("pi", "--mode", "json", "go").stdout.splitlines()]
    assert [each["result"]["content"][0]["text"] for each in events if each["type"] == "tool_execution_end"] == [
        "Hello, Bo"
    ]
    assert "echo: x" in kitchen.run("pi", "-p", "/echo x").stderr


async def test_commands_show_the_user_and_not_the_model(kitchen):
    pi = await kitchen.rpc()
    assert await pi.output_of("/echo \x1b[2Jhello") == "echo: \\x1b[2Jhello"
    await pi.run("/bake lemon")
    assert kitchen.model.requests[0].texts("user") == ["Bake a lemon cake.\n"]


async def test_records_follow_the_branch(kitchen):
    pi = await kitchen.rpc()
    await pi.run("/note one")
    await pi.run("first")
    await pi.run("second")
    assert await pi.output_of("/note two") == "notes: ['one', 'two']"
    await pi.command("fork", entryId=(await pi.command("get_fork_messages"))["messages"][1]["entryId"])
    assert await pi.output_of("/note") == "notes: ['one']"


def undocumented(a: int): ...


def unhinted(a):
    """Do."""


def starred(*a: int):
    """Do."""


@pytest.mark.parametrize(
    ("function", "remedy"), [(undocumented, "docstring"), (unhinted, "type hint"), (starred, "named")]
)
def test_an_authors_mistake_names_its_remedy(function, remedy):
    feature = Feature("x")
    assert feature.tool()(function) is function
    with pytest.raises(FeatureError, match=remedy):
        feature.tools[function.__name__].spec()
    with pytest.raises(FeatureError, match="twice"):
        feature.tool()(function)
