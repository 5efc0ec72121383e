import inspect
import json
from pathlib import Path

import pikit_core
import pikit_core.events
import pikit_core.testing
from pikit_core.testing import call

KITCHEN = Path(__file__).parent / "features" / "kitchen.py"


async def test_install_is_idempotent_and_uninstall_restores_the_file(sandbox):
    sandbox.configure(theme="light", enabledModels=["scripted/*"])
    before = sandbox.settings_file.read_bytes()
    assert "Registered core" in sandbox.run("pikit", "install").stdout
    installed = sandbox.settings_file.read_bytes()
    sandbox.run("pikit", "install")
    assert sandbox.settings_file.read_bytes() == installed
    assert "pikit-core" in sandbox.run("pi", "list").stdout
    assert "FAIL" not in sandbox.run("pikit", "doctor").stdout
    sandbox.run("pikit", "uninstall")
    assert sandbox.settings_file.read_bytes() == before
    assert not [*(sandbox.agent_dir / "pikit" / "packages").iterdir()]


async def test_other_packages_and_pis_toggles_are_kept(sandbox):
    sandbox.install(KITCHEN)
    core, kitchen = sandbox.settings["packages"]
    packages = ["npm:other", core, {"source": kitchen, "prompts": []}]
    sandbox.configure(packages=packages)
    sandbox.run("pikit", "install", KITCHEN)
    assert sandbox.settings["packages"] == packages
    assert "kitchen.py" in sandbox.run("pikit", "list").stdout
    assert sandbox.run("pikit", "uninstall", KITCHEN).stdout == "Unregistered kitchen, core.\n"
    assert sandbox.settings["packages"] == ["npm:other"]


async def test_local_and_user_registrations_load_once(kitchen):
    kitchen.run("git", "init")
    kitchen.run("pikit", "install", "--local", KITCHEN)
    assert kitchen.run("git", "status", "--porcelain", "-uall").stdout == "?? .pi/settings.json\n"
    assert "user, project" in kitchen.run("pikit", "list").stdout
    assert await (await kitchen.rpc("--approve")).output_of("/echo once") == "echo: once"
    kitchen.run("pikit", "uninstall")
    assert await (await kitchen.rpc("--approve")).output_of("/echo local") == "echo: local"


async def test_run_registers_nothing(sandbox):
    before = sandbox.settings
    sandbox.model.script(call("greet", name="Ada"), "done")
    assert sandbox.run("pikit", "run", "-f", KITCHEN, "--shout", "-p", "--", "-fix it").stdout == "done\n"
    assert sandbox.model.requests[0].last == "-fix it"
    assert sandbox.model.requests[1].last == "HELLO, ADA from nobody"
    assert sandbox.settings == before


async def test_a_bad_feature_does_not_stop_the_others_installing(sandbox):
    result = sandbox.run("pikit", "install", sandbox.write("bad.py", "1 / 0"), KITCHEN, check=False)
    assert result.returncode == 1
    assert "bad.py could not be loaded: ZeroDivisionError" in result.stderr
    assert len(sandbox.settings["packages"]) == 2
    assert "It has: core" in sandbox.run("pikit", "install", "nonesuch", check=False).stderr


async def test_broken_settings_are_never_overwritten(kitchen):
    broken = kitchen.settings_file.read_text().replace("}", ",}")
    kitchen.settings_file.write_text(broken)
    for command in (["install"], ["uninstall"], ["config", "validate"], ["doctor"], ["list"]):
        result = kitchen.run("pikit", *command, check=False)
        assert result.returncode == 1
        assert (result.stdout + result.stderr).count(f"{kitchen.settings_file}, line") == 1
        assert "Traceback" not in result.stderr
    assert kitchen.settings_file.read_text() == broken


async def test_config_shows_sets_and_validates(kitchen):
    assert json.loads(kitchen.run("pikit", "config", "show").stdout)["kitchen"] == {"greeting": "Hello"}
    kitchen.run("pikit", "config", "set", "kitchen.greeting", "Good day")
    assert kitchen.run("pikit", "config", "show", "Kitchen.Greeting").stdout == '"Good day"\n'
    refused = kitchen.run("pikit", "config", "set", "kitchen.greting", "x", check=False)
    assert "Use one of: greeting" in refused.stderr
    kitchen.run("pikit", "config", "set", "kitchen.greeting", "2027")
    assert kitchen.settings["kitchen"] == {"greeting": "2027"}
    kitchen.run("pikit", "config", "set", "kitchen.greeting", "null")
    assert "kitchen" not in kitchen.settings
    project = kitchen.write(".pi/settings.json", {"kitchen": {"greeting": []}})
    assert f"{project}: kitchen.greeting" in kitchen.run("pikit", "config", "validate", check=False).stderr


async def test_logs_show_tracebacks(kitchen):
    assert "Nothing has been logged" in kitchen.run("pikit", "logs").stderr
    kitchen.model.script(call("misbehave", how="bug"))
    kitchen.run("pi", "-p", "go")
    assert kitchen.run("pikit", "logs", "-n", "1").stdout == "KeyError: 'bug'\n"


async def test_the_demo_plays_without_a_terminal_and_changes_nothing(sandbox):
    before = sorted(sandbox.home.rglob("*")), sandbox.settings
    output = sandbox.run("pikit", "demo", "Pikit-Core").stdout
    assert "It has: " in sandbox.run("pikit", "demo", "--tour", "nothing", check=False).stderr
    assert "scripted and offline" in output
    assert "Footer: expert" in output
    assert (sorted(sandbox.home.rglob("*")), sandbox.settings) == before


def test_exported_names():
    for module in (pikit_core, pikit_core.testing):
        public = {name: getattr(module, name) for name in [*vars(module), *module.__all__] if not name.startswith("_")}
        names = {name for name, value in public.items() if value and not inspect.ismodule(value)}
        assert names - {"Any"} == set(module.__all__)
    defined = {
        name
        for name, value in vars(pikit_core.events).items()
        if getattr(value, "__module__", "") == "pikit_core.events"
    }
    assert {name for name in defined if not name.startswith("_")} == set(pikit_core.events.__all__)


async def test_the_overview_gives_each_features_state_and_commands(sandbox):
    source = """
        from pikit_core import Feature, Settings

        class Volume(Settings):
            level: int = 1

        feature = Feature("NAME", settings=Volume)

        @feature.command("NAME-up")
        def louder(session, text):
            "Turn it up"
    """
    files = [sandbox.write(f"{name}.py", source.replace("NAME", name)) for name in ("radio", "deaf", "gone")]
    sandbox.install(*files)
    sandbox.configure(deaf={"level": "loud"})
    files[2].write_text("1 / 0")
    pi = await sandbox.rpc()
    lines = [" ".join(line.split()) for line in (await pi.output_of("/pikit")).splitlines()]
    assert lines[lines.index("radio: On.") + 1] == "/radio-up"
    assert "core: The footer is basic." in lines
    assert any(line.startswith("deaf: Not working") and "deaf.level" in line for line in lines)
    assert any(line.startswith("gone: Not working") and "ZeroDivisionError" in line for line in lines)
    assert "/radio-up: Turn it up" in await pi.output_of("/pikit Radio")
    assert "no feature called tv" in await pi.output_of("/pikit tv")
