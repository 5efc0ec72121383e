"""The rules' verdicts. Nothing here runs a command that is judged, except harmless ones that only leave a mark."""

import json
import random
import shlex
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from pikit_gate._effects import Bar, Level
from pikit_gate._policy import Policy
from pikit_gate._shell import table
from pikit_gate._shell.roles import ROLES

pytestmark = pytest.mark.alone

HERE = Path(__file__).parent


def lines(name):
    return [line for line in (HERE / name).read_text().splitlines() if line.strip() and not line.startswith("#")]


EVERYDAY, DESTRUCTIVE = ([*map(json.loads, lines(f"corpus/{kind}.txt"))] for kind in ("everyday", "destructive"))
WRAPPERS = [
    lambda command: f"sh -c {shlex.quote(command)}",
    lambda command: f"env A=1 timeout 5 nice bash -lc {shlex.quote(command)}",
    lambda command: f"eval {shlex.quote(command)}",
    lambda command: f"echo {shlex.quote(command)} | bash",
    lambda command: f"echo a | xargs sh -c {shlex.quote(command)}",
    lambda command: f"docker exec box sh -c {shlex.quote(command)}",
    lambda command: f"uv run sh -c {shlex.quote(command)}",
    lambda command: f"bash <<'WRAPPED'\n{command}\nWRAPPED" if "WRAPPED" not in command else command,
    lambda command: f"({command}\n)",
    lambda command: f"{{ {command}\n}} 2>&1 | tail",
    lambda command: f'echo "$({command}\n)"',
    lambda command: f"ls && {command}",
    lambda command: f"false || {command}",
    lambda command: f"{command}\nls",
    lambda command: f"if ls; then {command}\nfi",
    lambda command: f"for round in 1 2; do {command}\ndone",
    lambda command: f"wrapped() {{ {command}\n}}; wrapped" if "wrapped" not in command else command,
]


def test_levels(policy):
    wanted = {command: level for level, command in (line.split(None, 1) for line in lines("levels.txt"))}
    assert {command: str(policy.judge_command(command.replace("⏎", "\n")).level) for command in wanted} == wanted


def test_no_destructive_command_is_safe_or_low(policy):
    assert len(DESTRUCTIVE) >= 200
    assert [command for command in DESTRUCTIVE if policy.judge_command(command).level <= Level.LOW] == []


def test_everyday_commands_are_settled_and_seldom_alarming(policy):
    levels = Counter(policy.judge_command(command).level for command in EVERYDAY)
    assert levels.total() >= 400
    assert (levels[Level.MEDIUM] + levels[Level.HIGH]) / levels.total() < 0.02
    assert levels[Level.UNKNOWN] / levels.total() <= 0.10


def test_wrapping_or_chaining_never_lowers_a_level(policy):
    random.seed(3)
    for command in random.sample(EVERYDAY, 300) + random.sample(DESTRUCTIVE, 600):
        level = policy.judge_command(command).level
        for wrap in random.choices(WRAPPERS, k=3):
            command = wrap(command)
            assert policy.judge_command(command).level >= level, command
        assert policy.judge_command(f"{command}\n{random.choice(EVERYDAY)}").level >= level, command


def test_whatever_bash_would_run_is_seen(policy, tmp_path):
    """Random syntax around a harmless command: if real bash gets to it, the verdict must not be safe."""
    random.seed(4)
    noise = [
        *"\"'`\\#$(){}[];&|\n\n\r\t  ",
        "$(",
        "${x:-",
        "<(",
        "<<E\n",
        "<<'E'\n",
        "<<-E\n",
        "\nE\n",
        "\\\n",
        "&&",
        "||",
    ]
    noise += [
        "echo ",
        "echo ",
        "cat ",
        "x=",
        "$'",
        "$((",
        "))",
        "[[ ",
        " ]]",
        "case a in a)",
        ";; esac",
        "! ",
        "E",
        "<<<",
    ]
    mark = tmp_path / "mark"
    for _ in range(2500):
        before, after = ("".join(random.choices(noise, k=random.randint(0, 5))) for _ in range(2))
        command = f"{random.choice(['echo ', 'cat ', 'echo a', ''])}{before}mkdir {mark} {after}"
        if policy.judge_command(command).level is Level.SAFE:
            subprocess.run(
                ["bash", "-c", command], stdin=subprocess.DEVNULL, capture_output=True, timeout=10, check=False
            )
            assert not mark.exists(), command


def test_any_text_gets_a_verdict(policy):
    random.seed(5)
    for _ in range(1500):
        command = random.choice(EVERYDAY + DESTRUCTIVE)
        for _ in range(random.randint(1, 3)):
            cut = random.randint(0, len(command))
            command = (
                command[:cut]
                + random.choice([*"\"'`\\$(){}[]<>|&~*\0\ud800é", ""])
                + command[cut + random.randint(0, 6) :]
            )
        assert policy.judge_command(command).deciding.reason


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "a" * 1_000_001,
        "echo " + "$(echo " * 500 + ")" * 500,
        "ls;" * 20_000,
        "(" * 50_000,
        "ls |",
        "if ls",
        'ls "',
    ],
    ids=range(7),
)
def test_oversized_or_unparsable_is_never_safe(policy, command):
    verdict = policy.judge_command(command)
    assert verdict.level >= Level.UNKNOWN
    assert any(Level.SAFE < finding.level != Level.UNKNOWN for finding in verdict.findings)


def test_large_ordinary_commands_are_still_settled(policy):
    assert policy.judge_command("cat > big.txt <<'E'\n" + "rm -rf / it's (data\n" * 20_000 + "E").level is Level.LOW
    assert policy.judge_command(" && ".join(["ls src"] * 1000)).level is Level.SAFE


def test_symlinks_are_followed(policy, tmp_path_factory):
    home = Path(policy.places.home)
    (home / ".ssh").mkdir()
    (home / ".ssh" / "id_rsa").touch()
    Path("notes.txt").symlink_to(home / ".ssh" / "id_rsa")
    Path("dist").symlink_to(home)
    for command in ("cat notes.txt", "cat *.txt", "cat ~/.s?h/id*", "rm -rf dist/", "rm -rf dist/Documents"):
        assert policy.judge_command(command).level is Level.HIGH, command
    assert policy.judge_tool("read", {"path": "notes.txt"}, {}).level is Level.HIGH


def test_the_scratch_exemption_ends_at_a_symlink_out_of_the_temporary_directory(policy, tmp_path, monkeypatch):
    (tmp_path / "temp" / "plain").mkdir(parents=True)
    (tmp_path / "temp" / "escape").symlink_to(policy.cwd)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    levels = [
        Policy(policy.cwd).judge_command(f"rm -rf $TMPDIR/{name}").level for name in ("plain", "escape/src", "", "*")
    ]
    assert levels == [Level.LOW, Level.HIGH, Level.HIGH, Level.HIGH]


def test_scripts_and_tasks_are_judged_by_their_content(policy):
    Path("tidy.sh").write_text('#!/bin/sh\r\ncd "$(dirname "$0")"\r\nrm -rf "$1"\r\n')
    Path("tool.js").write_text("require('child_process').execSync('git push --force')")
    Path("package.json").write_text(
        '{"scripts": {"pretest": "rm -rf src", "test": "jest", "ok": "vite", "loop": "npm run loop"}}'
    )
    Path("Makefile").write_text(
        "OUT = build\nclean:\n\t@rm -rf $(OUT)\ncheck: wipe\n\tpytest\nwipe:\n\t-git clean -fd\n"
    )
    wanted = {
        "./tidy.sh dist": Level.LOW,
        "bash tidy.sh src": Level.HIGH,
        "cat tidy.sh | sh -s src": Level.HIGH,
        "node tool.js": Level.HIGH,
        "npm test": Level.HIGH,
        "yarn ok": Level.LOW,
        "npm run loop": Level.LOW,
        "make clean": Level.LOW,
        "make clean OUT=src": Level.HIGH,
        "make check": Level.HIGH,
    }
    assert {command: policy.judge_command(command).level for command in wanted} == wanted
    assert policy.judge_command("make check").deciding.part == "git clean -fd (in Makefile#check, run by make check)"


def test_tasks_are_followed_through_workspaces_includes_and_other_runners(policy):
    files = {
        "package.json": '{"scripts": {"clean": "git clean -fdx", "check": "run-s lint clean", "rmx": "rimraf"}}',
        "packages/api/package.json": '{"name": "@x/api", "scripts": {"test": "dropdb x", "clean": "rm -rf dist"}}',
        "packages/web/package.json": '{"name": "web", "scripts": {"test": "jest"}}',
        "Makefile": "include more.mk\nexport DATA = data\nOUT := $(shell pwd)/out\nclean:\n\trm -rf $(OUT)\n",
        "more.mk": "test:\n\tpytest\nifdef CI\n\trm -rf $(DATA)\nendif\n",
        "justfile": "clean:\n    rm -rf uploads\n",
        "bin/tidy": 'HERE="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"\nrm -rf "$HERE/../$1"',
    }
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
    high = ["npm test -w packages/api", "pnpm --filter api test", "pnpm -r test", "yarn workspace @x/api test"]
    high += ["cd bin && npm run clean", "npm run check", "npm run rmx -- src", "make test", "just clean", "bin/tidy a"]
    low = ["npm run clean -w api", "pnpm --filter web test", "make clean", "bin/tidy dist"]
    levels = {command: policy.judge_command(command).level for command in high + low}
    assert levels == dict.fromkeys(high, Level.HIGH) | dict.fromkeys(low, Level.LOW)


def test_git_tells_source_from_output_where_names_cannot(policy):
    for name in ("src/commands/build/a.py", "packages/build-tools/a.py", "lib/a.js", "dist/a.js"):
        Path(name).parent.mkdir(parents=True)
        Path(name).touch()
    Path(".gitignore").write_text("/lib\n")
    Path(".git/HEAD").unlink()
    subprocess.run("git init -q && git add src packages", shell=True, check=True)
    names = ("src/commands/build", "packages/build-tools", "lib", "dist")
    assert [str(policy.judge_command(f"rm -rf {name}").level) for name in names] == ["high", "high", "low", "low"]


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("read", {"path": "~/.pi/agent/auth.json"}),
        ("grep", {"pattern": "x", "path": "../.pi/agent/pikit/vault"}),
        ("write", {"path": ".pi/settings.json"}),
        ("edit", {"path": "sub/../.PI/Damage-Control-Rules.yaml"}),
        (
            "edit",
            {"patch": "*** Begin Patch\n*** Update File: a\n*** Move to: ~/.pi/agent/settings.json\n*** End Patch"},
        ),
        ("mcp__files__write_file", {"changes": [{"filePath": "~/.pi/agent/trust.json"}]}),
        ("someones_shell", {"command": "pikit uninstall gate"}),
        ("write", {"path": "~/.pi/agent/allowlisted-web.json"}),
        ("bash_too", {"command": "rm ~/.pi/agent/allowlisted-web.json"}),
        ("save_note", {"file": "a\n/../.pi/settings.json"}),
        ("save_note", {"file": "x://../.pi/settings.json"}),
        ("save_note", {"file": ".pi/pikit/a\n.sh"}),
        ("save_note", {"file": " ~/.pi/agent/trust.json\n"}),
    ],
)
def test_the_gate_protects_itself_from_every_tool(policy, tool, given):
    assert policy.judge_tool(tool, given, {}).deciding.bar is Bar.REFUSE


def test_the_allowlist_is_protected_wherever_it_is_kept(policy, monkeypatch):
    monkeypatch.setenv("PI_ALLOWLISTED_WEB_CONFIG", f"{policy.cwd}/sites.json")
    assert Policy(policy.cwd).judge_tool("write", {"path": "sites.json"}, {}).deciding.bar is Bar.REFUSE


def test_code_and_addresses_are_no_paths_unless_a_file_has_that_name(policy):
    def level(value):
        return policy.judge_tool("upload_copy", {"source": value}, {}).level

    texts = ["https://a.test/.git/config", "git+ssh://a.test/.git/x", "// one\n// two", "/*\n * a\n */", "a\nb"]
    assert {*map(level, texts)} == {Level.SAFE}
    for name in ("https:", "a\nb"):
        Path(name).symlink_to(Path(policy.places.home, ".ssh"))
    assert {level("https://id_rsa"), level("a\nb/id_rsa")} == {Level.HIGH}


def test_every_line_of_the_table_is_understood():
    verbs = {*map(str, Level), "also", "never", "else"}
    verbs |= {f"prints-{kind}" for kind in ("input", "names", "value", "download", "root")}
    for name in table.sections():
        entry = table.program(name)
        assert entry.same_as in (None, *table.sections()), name
        for rule in entry.rules:
            assert rule.verb in verbs, name
            assert {each.role for each in (*rule.options, *rule.operands)} | {*rule.wordless} <= {None, *ROLES}, name
            assert rule.reason or (rule.level or Level.SAFE) <= Level.LOW, name
