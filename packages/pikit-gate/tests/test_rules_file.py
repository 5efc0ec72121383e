import subprocess
from pathlib import Path

import pytest

from pikit_core import SettingsError
from pikit_core.testing import call
from pikit_gate import _sieve
from pikit_gate._policy import Policy

pytestmark = pytest.mark.alone

FILE = ".pi/damage-control-rules.yaml"
RULES = r"""
bashToolPatterns:
  - pattern: '\btouch\s+ask'
    reason: touching needs a word
    ask: true
  - pattern: '\btouch\b'
    reason: no touching

zeroAccessPaths:
  - .env
  - "*.vault"
  - ~/diary/
readOnlyPaths:
  - generated/
noDeletePaths:
  - docs/keep.log
"""


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)


def violates(verdict):
    return any(finding.from_rules_file for finding in verdict.findings)


@pytest.mark.parametrize(
    "content",
    [RULES, "\ufeff" + RULES.replace("\n", "\r\n"), RULES.encode("utf-16"), RULES.replace("Paths", "paths")],
    ids=range(4),
)
def test_paths_are_judged_by_effect(policy, content):
    write(FILE, content)
    write("a/b.vault", "")
    write("docs/keep.log", "")
    blocked = [
        "cat .env",
        "ls sub/.env.local",
        "cat a/*",
        "cd ~ && wc diary/x",
        "echo x > generated/a",
        "mystery generated/a",
    ]
    write("generated/b.txt", "")
    write("change.diff", "--- a/generated/b.txt\n+++ b/generated/b.txt\n")
    blocked += ["git apply change.diff", "patch -p1 < change.diff", "find . -name '*.txt' -exec sed -i s/a/b/ {} +"]
    blocked += ["mv docs/keep.log x", "rm -rf docs", "rm docs/*.log"]
    free = [
        "cat .env.example",
        "echo .env",
        "cat generated/a",
        "cat docs/keep.log; rm x",
        "git commit -m 'ignore .env'",
    ]
    free += ["find . -name '*.py' -exec sed -i s/a/b/ {} +", "cat src/api.vault.ts"]
    assert [command for command in blocked + free if violates(policy.judge_command(command))] == blocked
    for tool, given in (
        ("grep", {"pattern": "x", "glob": "*.vault"}),
        ("find", {"pattern": ".env"}),
        ("ls", {"path": "~/diary"}),
    ):
        assert violates(policy.judge_tool(tool, given, {})), tool
    assert not violates(policy.judge_tool("read", {"path": "generated/a"}, {}))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("zeroAccessPaths:\n  - a\n b: [", "line 3"),
        ("zeroAccessPaths:\n  - *.pem\n", r"line 2: .*in quotes"),
        ("readOnlyPaths: [a]\nzeroAccesPaths: [b]\n", 'line 2: .*"zeroAccesPaths" is not a setting'),
        ("bashToolPatterns:\n  - pattern: ok\n  - reason: x\n    pattern: '('\n", "line 4: .*regular expression"),
        ("noDeletePaths: [a]\n\nnoDeletePaths: [b]\n", "line 3: .*given twice"),
        ("- a\n", "line 1"),
        ("readOnlyPaths:\xa0[a]\nnoDeletePaths: [b]\n", "no-break spaces"),
    ],
)
def test_a_broken_file_names_its_line(policy, content, message):
    write(FILE, content)
    with pytest.raises(SettingsError, match=message):
        policy.judge_tool("read", {"path": "a"}, {})


def test_a_no_break_space_is_a_space(policy):
    write(FILE, "bashToolPatterns: [{pattern: 'git\xa0log'}]")
    assert violates(policy.judge_command("git log"))


def test_a_projects_file_replaces_the_users_only_if_it_is_trusted(policy):
    write(Path(policy.places.home, FILE), RULES)
    assert violates(Policy(policy.cwd, trusted=True).judge_command("touch a"))
    write(FILE, "# nothing\nzeroAccessPaths:\n")
    assert violates(Policy(policy.cwd, trusted=False).judge_command("touch a"))
    assert not violates(Policy(policy.cwd, trusted=True).judge_command("touch a"))


def sifted(policy, command):
    verdict = policy.judge_command(command)
    assert not violates(verdict), command
    output = subprocess.run(["bash", "-c", command], capture_output=True, text=True, check=True).stdout
    return output, _sieve.Sieve(policy.zero_access, verdict.effects, policy.cwd, policy.cwd, lambda _: False).sift(
        output
    )


def test_a_search_or_a_diff_shows_nothing_of_zero_access_files(policy, monkeypatch):
    write(FILE, "zeroAccessPaths: [my-plans/, '*.vault']")
    for name in ("my-plans/q-1-a:b.txt", "src/deep/x.vault"):
        write(name, "merger first\n  the word is merger-acme\nmerger last\n")
    write("src/deep/open.txt", "the word is open\n")
    Path(".git/HEAD").unlink()
    git = "git -c user.name=a -c user.email=a@b"
    subprocess.run(f"git init -q && git add . && {git} commit -qm one", shell=True, check=True)
    write(".pi/worktrees/w/my-plans/b.txt", "the word is another merger")
    for command in (
        "grep -r word .",
        "grep -rn -C1 --color=always word",
        "grep -rh -B1 word src",
        "grep -rho 'is .*' sr*",
        "cd src && grep -rn word deep | cut -d: -f2- | sort | uniq -c",
        "cd src/deep; grep -rZ word",
        "grep -rh word . | sed 's/^/found: /'",
        "git grep -n --heading word",
        "git grep word HEAD",
        "git -C src grep word",
        "find src -type f -exec cat {} +",
        "git log -p --color",
    ):
        before, after = sifted(policy, command)
        assert ("merger" in before, "merger" in after) == (True, False), command
        assert ("is open" in after, "withheld" in after) == (True, True), command
    for command in ("grep -r open .", "grep -rl word .", "echo merger first | grep first"):
        assert len({*sifted(policy, command)}) == 1, command
    # Pi's own tool names files from the directory that it was given.
    effects = policy.judge_tool("grep", {"pattern": "a", "path": "src"}, {}).effects
    sieve = _sieve.Sieve(policy.zero_access, effects, policy.cwd, policy.cwd, lambda _: False)
    assert sieve.sift("deep/x.vault-1- a\ndeep/x.vault:2: b\ndeep/open.txt:1: c").splitlines()[1:] == [
        "deep/open.txt:1: c"
    ]
    monkeypatch.setattr(_sieve, "MAX_ENTRIES", 2)
    assert "is open" in sifted(policy, "grep -r word .")[1]
    assert "too many files" in sifted(policy, "grep -rh word .")[1]


async def test_blocks_are_fed_back_and_only_paths_are_exemptible(gated):
    gated.sandbox.write(FILE, RULES)
    pi = await gated.start()
    for pattern in ("touch a", "touch *", "generated/"):
        await pi.run(f"/allow {pattern}")
    results = await gated.do(
        "touch a",
        "touch ask",
        call("write", path="generated/a", content=""),
        call("write", path="x.vault", content=""),
        answers=["once", "Deny"],
    )
    assert "no touching" in results[0]
    assert gated.asked[0].options == ("Deny", "Deny, and tell the model why", "Allow once")
    assert "zeroAccessPaths" in gated.asked[1].title
    assert [gated.exists(name) for name in ("a", "ask", "generated/a", "x.vault")] == [False, True, True, False]
    gated.sandbox.write("src/a.vault", "the merger\n" * 3000)
    gated.sandbox.write("src/z.txt", "the rest\n")
    [hidden] = await gated.do("grep -r the src | sort")
    saved = Path(pi.seen("tool_execution_end")[-1]["result"]["details"]["fullOutputPath"])
    assert ("src/z.txt:the rest" in hidden, "merger" in hidden + saved.read_text()) == (True, False)
    saved.unlink()
    assert "merger" in (await gated.do("grep -r -m1 the src src/a.vault", answers=["once"]))[0]
    await pi.run("/allow *.vault")
    assert "merger" in (await gated.do("grep -r -m1 the src"))[0]


@pytest.mark.parametrize(
    "batch",
    [call("read", path=".env"), call("bash", command="ls") + call("bash", command="touch a")],
    ids=["alone", "batch"],
)
async def test_stop_mode_ends_the_turn(gated, batch):
    gated.sandbox.write(FILE, RULES)
    gated.sandbox.configure(gate={"onViolation": "stop"})
    turns = iter([batch])
    gated.sandbox.model.rules.append(
        lambda request: next(turns, None) or (call("bash", command="echo again") if request.last != "later" else None)
    )
    pi = await gated.start()
    await pi.run("go")
    assert any("damage-control" in result for result in pi.tool_results)
    assert "again\n" not in pi.tool_results
    assert not pi.person.asked
    gated.sandbox.model.rules.pop()
    assert await gated.do("echo fine") == ["fine\n"]


async def test_a_broken_file_blocks_until_it_is_mended(gated):
    file = gated.sandbox.write(FILE, "zeroAccessPaths:\n  - a\n b: [")
    assert f"{file}, line 3" in (await gated.do("ls"))[0]
    assert f"{file}, line 3" in gated.sandbox.run("pikit", "doctor", check=False).stdout
    file.write_text(RULES)
    assert await gated.do("echo fine") == ["fine\n"]
