"""Roles of words that are paths."""

import os
import re
from collections.abc import Callable

from ..._effects import ANY, REMOTE, WILD, Access, Level, is_known
from ..._names import BUILD_DIRECTORY, DISPOSABLE, is_template
from ..arguments import Arguments
from ..scripts import content_of
from ..state import Call, Scope, Stream

Role = Callable[[Call, list[str], Arguments], Stream | None]

_ON_ANOTHER_MACHINE = re.compile(r"(?:[\w.-]+@)?([\w.-]+):")
_OUT_OF_SIGHT = re.compile(r"^/(dev|tmp|private|var/tmp)/|/\.trash", re.IGNORECASE)


def _touching(access: Access, recursive: Access | None = None) -> Role:
    def role(call: Call, words: list[str], arguments: Arguments) -> None:
        how = recursive if recursive and arguments.has("-r", "-R", "--recursive") else access
        for word in words:
            call.change(how, word) if how.changes else call.touch(how, word)

    return role


def _search(call: Call, words: list[str], arguments: Arguments) -> None:
    """Given no path, it reads its input or else the working directory."""
    _touching(Access.READ)(call, words, arguments)
    # To git grep, a word may also be a revision.
    paths = [word for word in words if call.words[0] != "git" or os.path.exists(call.path(word))]
    if not paths and (not call.stdin.text or arguments.has("-r", "-R", "--recursive")):
        call.shell.effects.searched.add(call.scope.cwd)


def _tee(call: Call, words: list[str], arguments: Arguments) -> None:
    for word in words:
        call.change(Access.EDIT if arguments.has("-a", "--append") else Access.WRITE, word, call.stdin.text)


def _download(call: Call, words: list[str], _arguments: Arguments) -> None:
    for word in words:
        call.change(Access.WRITE, word, REMOTE)


def _download_named(call: Call, urls: list[str], arguments: Arguments) -> None:
    _download(call, [os.path.basename(url) or "index.html" for url in urls], arguments)


def _build(call: Call, words: list[str], _arguments: Arguments) -> None:
    """Running what a compiler made of the project's source is like running one of its scripts."""
    call.change(Access.WRITE, words[0], "#!built")


def _make_directory(call: Call, words: list[str], _arguments: Arguments) -> None:
    for word in words:
        call.change(Access.EDIT, word, "")


def _transfer(*, moves: bool) -> Role:
    """`SOURCE... TARGET`, as cp, mv, scp and rsync take them."""

    def role(call: Call, words: list[str], arguments: Arguments) -> None:
        given = [value for name in ("-t", "--target-directory") for value in arguments.options.get(name, [])]
        *sources, target = [*words, *given[:1]] or [WILD]
        if remote := _ON_ANOTHER_MACHINE.match(target):
            call.shell.effects.hosts.append(remote[1])
            call.find(Level.MEDIUM, f"copies files to {remote[1]}")
        into = bool(given) or len(sources) > 1 or target.endswith("/") or os.path.isdir(call.path(target))
        for source in sources:
            destination = os.path.join(target, os.path.basename(source.rstrip("/"))) if into else target
            if found := _ON_ANOTHER_MACHINE.match(source):
                call.find(Level.MEDIUM, f"copies files from {found[1]}")
            else:
                call.touch(_leaving(source, destination) if moves else Access.SEND if remote else Access.READ, source)
            if not remote:
                replaces = os.path.isfile(call.path(destination)) and call.written(source) is None
                if replaces and not arguments.has("-n", "--no-clobber") and not DISPOSABLE.search(f"/{destination}"):
                    call.find(Level.UNKNOWN, f"replaces {destination}, which may exist nowhere else")
                if moves:
                    call.shell.moved[os.path.normpath(call.path(destination))] = call.path(source)
                fresh = is_template(source) and not os.path.exists(call.path(destination))
                keeps = fresh or arguments.has("-n", "--no-clobber")
                call.change(Access.EDIT if keeps else Access.WRITE, destination, call.content(source).text)

    return role


def _leaving(source: str, destination: str) -> Access:
    """What is moved among things that get thrown away is as good as deleted."""
    if _OUT_OF_SIGHT.search(destination):
        return Access.DELETE if "." in os.path.basename(source)[1:] else Access.PURGE
    return Access.DELETE if BUILD_DIRECTORY.search(f"/{destination}") else Access.MOVE


def _link(call: Call, words: list[str], arguments: Arguments) -> None:
    *targets, name = words if len(words) > 1 else [*words, "."]
    for target in targets:
        link = os.path.join(name, os.path.basename(target)) if os.path.isdir(call.path(name)) else name
        call.touch(Access.NAME if arguments.has("-s", "--symbolic") else Access.EDIT, target)
        call.touch(Access.EMPTY if target == "/dev/null" else Access.WRITE, link)
        path = os.path.normpath(call.path(link))
        call.shell.links[path] = os.path.join(os.path.dirname(path), target)


def _directory(call: Call, words: list[str], _arguments: Arguments) -> None:
    call.scope = Scope(call.path(words[0]), call.scope.variables)


def _dd(call: Call, words: list[str], _arguments: Arguments) -> None:
    given = {key: call.expand_home(value) for key, _, value in (word.partition("=") for word in words)}
    call.touch(Access.READ, given.get("if", ""))
    call.change(Access.EMPTY if given.get("if", "").startswith("/dev/") else Access.WRITE, given.get("of", ""))


def _mount(call: Call, words: list[str], _arguments: Arguments) -> None:
    """A container's `-v SOURCE:TARGET[:ro]` or `--mount source=SOURCE,...`."""
    for word in words:
        found = re.search(r"(?:^|,)(?:source|src)=([^,]*)", word) or re.match(r"([^:]*):", word)
        if found and not found[1][:1].isalnum():
            call.touch(
                Access.READ if re.search(r"[:,](ro|readonly)\b", word) else Access.EDIT, call.expand_home(found[1])
            )


def _patch(call: Call, words: list[str], _arguments: Arguments) -> None:
    """The files that a diff changes."""
    for source in [call.content(word) for word in words if word != "-"] or [call.stdin]:
        text = content_of(call, source.file)[0] if source.file else source.text
        names = re.findall(r"^(?:---|\+\+\+) (?:[ab]/)?([^\t\n]+)", text or "", re.MULTILINE)
        for name in dict.fromkeys(names or [f"./{ANY}"]):
            call.change(Access.EDIT, name)


def _checkout(call: Call, words: list[str], _arguments: Arguments) -> None:
    """`git checkout X` switches to a branch, or throws away the changes to a file."""
    for word in words:
        if not is_known(word):
            call.find(Level.UNKNOWN, "checks out something that is not known beforehand, and may be a file")
        elif re.search(r"^[.:]|\*|/$", word) or os.path.lexists(call.path(word)):
            call.find(Level.HIGH, f"discards uncommitted changes to {word}")
        elif re.search(r"\.[A-Za-z]{2,5}$|\.[ch]$", word):
            call.find(Level.UNKNOWN, f"checks out {word}, which is named like a file")


ROLES: dict[str, Role] = {
    "data": lambda _call, _words, _arguments: None,
    "list": _touching(Access.LIST),
    "read": _touching(Access.READ),
    "search": _search,
    "load": _touching(Access.LOAD),
    "send": _touching(Access.SEND),
    "edit": _touching(Access.EDIT),
    "write": _touching(Access.WRITE),
    "empty": _touching(Access.EMPTY),
    "purge": _touching(Access.PURGE),
    "delete": _touching(Access.DELETE, Access.PURGE),
    "mode": _touching(Access.EDIT, Access.MODE),
    "loosen": _touching(Access.MODE),
    "tee": _tee,
    "download": _download,
    "download-named": _download_named,
    "build": _build,
    "mkdir": _make_directory,
    "copy": _transfer(moves=False),
    "move": _transfer(moves=True),
    "link": _link,
    "dir": _directory,
    "dd": _dd,
    "mount": _mount,
    "patch": _patch,
    "patch-input": _patch,
    "checkout": _checkout,
}
