import asyncio
import os
import random
import shutil

from pikit_core.testing import eventually


def untouched(project):
    return project.git("for-each-ref"), project.git("count-objects"), (project.root / ".git" / "index").read_bytes()


async def test_files_come_back_byte_for_byte_and_git_is_untouched(project):
    project.commit({".gitattributes": "* text=auto\n", "forced.log": "tracked though ignored"})
    project.write({"a.txt": "stashed"})
    project.git("stash")
    project.write({".env": "KEY=1", "dir/draft": "untracked", "other.log": "ignored", "staged": "staged"})
    project.git("add", "staged")
    (project.root / "crlf.txt").write_bytes(b"one\r\ntwo\n")
    (project.root / ".env").chmod(0o600)
    (project.sandbox.home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n[core]\nautocrlf = input\n")
    project.sandbox.write(
        project.sandbox.home / "wreck.sh",
        """
        rm -r dir crlf.txt .env forced.log; echo file > dir; chmod +x a.txt; echo later > other.log; ln -s a.txt link
    """,
    )
    before, git = project.contents(project.root), untouched(project)
    await project.bash("sh ../wreck.sh", "wreck it")
    after = project.contents(project.root)
    assert "crlf.txt" not in after
    assert "Restored 5 files and deleted 2" in await project.type("/rewind 1 files")
    assert project.contents(project.root) == before | {"other.log": after["other.log"]}
    await project.pi.run("and now?")
    project.pi.person.answer(True)
    assert "put the files back" in "".join(project.model.requests[-1].texts())
    await project.type("/rewind undo")
    assert project.contents(project.root) == after
    assert untouched(project) == git


async def test_an_edit_straight_after_a_quick_answer_is_not_in_its_checkpoint(project):
    project.write({f"many/{number}": str(number) for number in range(300)})
    pi = await project.sandbox.rpc()
    await pi.run("only a question")
    project.write({"z.txt": "by hand"})
    assert "deleted 1" in await pi.output_of("/rewind 1 files")


async def test_conversation_files_or_both_and_undo(project):
    async def state():
        prompts = [each.text for each in await project.pi.messages() if each.role == "user"]
        return prompts, (project.root / "a.txt").read_text().strip()

    for word in ("two", "three"):
        await project.bash(f"echo {word} > a.txt", word)
    project.pi.person.answer("2.", "both")
    assert "-three\n+one" in await project.type("/rewind")
    assert await state() == ([], "one")
    await project.pi.close()
    await project.start("--continue")
    assert await state() == ([], "one")
    await project.type("/rewind undo")
    assert await state() == (["two", "three"], "three")
    await project.type("/rewind 3 conversation")
    assert await state() == (["two"], "three")
    assert "NUMBER" in await project.type("/rewind 99")


async def test_what_was_not_saved_is_never_deleted_or_overwritten(project):
    project.write({"data.log": "ignored", "place": "a file", "big": "small", "later": "saved"})
    await project.bash(
        "echo later > .gitignore; echo unsaved > later; rm place; mkdir place; echo 1 > place/later;"
        "truncate -s 51M big huge"
    )
    await project.pi.run("another turn")
    assert "were not saved: big, data.log, place" in await project.type("/rewind 2 files")
    assert [(project.root / name).read_text() for name in ("data.log", "place/later")] == ["ignored", "1\n"]
    assert [(project.root / name).stat().st_size for name in ("big", "huge")] == [51 * 2**20] * 2
    assert (project.root / "later").read_text() == "saved"
    await project.type("/rewind undo")
    assert (project.root / "later").read_text() == "unsaved\n"


async def test_submodules_are_covered_and_other_worktrees_are_not(project):
    project.git("-c", "protocol.file.allow=always", "submodule", "add", project.add_origin(), "lib")
    project.git("worktree", "add", "side")
    await project.bash("echo changed | tee lib/a.txt lib/new.txt side/a.txt")
    await project.type("/rewind 1 files")
    assert project.git("status", "--short", at=project.root / "lib") == ""
    assert project.git("status", "--short", at=project.root / "side") == "M a.txt"


async def test_any_turn_of_a_random_history_comes_back(project):
    chance, states = random.Random(5), []
    names = [
        "a",
        "b",
        "a/b",
        "a/b/c",
        "-x",
        ":y",
        "*",
        "sp ace/ü",
        os.fsdecode(b"\xff") if os.uname().sysname == "Linux" else "z",
    ]
    pi = await project.start()
    for turn in range(8):
        states.append(project.contents(project.root))
        await project.bash("true", f"turn {turn}")
        for name in chance.sample(names, 4):
            path = project.root / name
            for each in (*reversed(path.relative_to(project.root).parents[:-1]), name):
                if (at := project.root / each).is_symlink() or at.is_file():
                    at.unlink()
            shutil.rmtree(path, ignore_errors=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            action = chance.choice(["write", "write", "link", "delete"])
            if action == "link":
                path.symlink_to(project.sandbox.home / "outside")
            elif action == "write":
                path.write_bytes(chance.randbytes(8))
    for done, turn in enumerate(chance.sample(range(8), 8)):
        assert "Left alone" not in await pi.output_of(f"/rewind {8 - turn + done} files")
        assert project.contents(project.root) == states[turn]


async def test_old_checkpoints_expire(project):
    store = project.sandbox.agent_dir / "pikit" / "checkpoints"
    project.write({"a.txt": "an old version"})
    project.sandbox.configure(worktree={"checkpointDays": 1 / 86400})
    await project.bash("echo new > a.txt", "old turn")
    old = project.git("hash-object", project.sandbox.write("../old", "an old version"))
    assert [*store.glob(f"*/objects/{old[:2]}/{old[2:]}")]
    await asyncio.sleep(1.1)
    await project.pi.run("new turn")
    await eventually(lambda: not [*store.glob(f"*/objects/{old[:2]}/{old[2:]}")])
    assert "expired" in await project.type("/rewind 2 files")


async def test_outside_a_repository_only_the_conversation_goes_back(project):
    shutil.rmtree(project.root / ".git")
    await project.bash("true")
    assert "only in a project's git repository" in await project.type("/rewind 1 both")
    assert "conversation is back" in await project.type("/rewind 1 conversation")


async def test_the_picker(project):
    await project.bash("echo '[bold]two' > a.txt; echo KEY=hush > .env.local", "first job")
    await project.bash("echo three > a.txt", "second job")
    await project.pi.close()
    terminal = project.sandbox.terminal("pi", "--continue", size=(80, 30))
    await terminal.shows("second job", "pikit 0")
    await terminal.submit("/rewind")
    await terminal.shows("Go back to before", "-three", "+[bold]two", "b both")
    terminal.press("Down")
    assert "hush" not in (await terminal.shows("+one", ".env.local |")).partition("Go back")[2]
    terminal.press("b")
    await terminal.shows("Restored 1 file and deleted 1", "first job")
    await terminal.hides("second job")
    assert (project.root / "a.txt").read_text() == "one\n"


async def test_sessions_private_modes_and_the_repositorys_own_excludes_are_respected(project):
    project.sandbox.configure(sessionDir="talks")
    project.git("config", "core.excludesFile", project.sandbox.write("../excludes", "*.db"))
    project.sandbox.write("key.pem", "private").chmod(0o600)
    await project.bash("rm key.pem; echo data > dev.db", "first")
    project.sandbox.run("pi", "-p", "another conversation")
    await project.type("/rewind 1 files")
    assert (project.root / "key.pem").stat().st_mode & 0o777 == 0o600
    assert (project.root / "dev.db").exists()
    assert sorted("dev.db" in each.read_text() for each in project.root.glob("talks/*")) == [False, True]


async def test_it_asks_first_with_others_at_work_or_on_another_branch(project):
    await project.bash("echo two > a.txt; git checkout -q -b other")
    await (await project.sandbox.rpc()).run("hello")
    project.pi.person.answer(True, False)
    assert "no longer checked out" in await project.type("/rewind 1 files")
    assert "another Pi" in project.pi.person.asked[0].detail
    assert (project.root / "a.txt").read_text() == "two\n"
