"""Judging one program's command line by the table."""

import os
import re
from functools import partial

from pikit_core import checkout_of

from .._effects import ANY, REMOTE, WILD, Access, Bar, Finding, Level, is_known, is_wild, shown
from .arguments import Arguments, Match, match, parse_arguments
from .finders import FINDERS
from .roles import ROLES
from .scripts import LAUNCHER, run_script
from .state import Call, Flow, Stream
from .table import Program, Rule, parents, program, sections

_SYSTEM_PROGRAMS = re.compile(r"(/usr(/local(/go)?)?|/opt/homebrew|/snap)?/s?bin")
_INSTALLED_PROGRAMS = re.compile(
    r"(.*/)?(\.cargo|\.local|\.?v?env|vendor|go|node/[^/]+)/bin|(.*/)?node_modules/\.bin|.*/shims"
)
# `prettier@3`, `python3.12`, `pip3`, `gcc-14`, `mkfs.ext4`
_VERSION = re.compile(r"(?<=\w)@[\w.^~-]+$|(?<=python)[\d.]+$|(?<=pip)3[\d.]*$|(?<=gcc|g\+\+|ang)-\d+$|(?<=mkfs)\.\w+$")
_ALARMING_OPTION = re.compile(
    r"--(?!.*(cache|no-|allow|orphans|unused|screen|mock)).*(delete|remove|purge|clear|wipe|empty|drop|destroy|overwrite|erase"
    r"|truncate|replace)",
    re.IGNORECASE,
)
_ALSO_BUILTINS = ("echo", "printf", "true", "false", "pwd", "mktemp", "dirname", "basename", "realpath", "readlink")
# Far more often another program's subcommand, as in `tool init --force`, than a program that it wraps.
_SUBCOMMANDS = ("init", "at", "batch", "service", "mount")
_Matches = list[tuple[Rule, Match]]


def run_program(call: Call, *, defined: bool = False) -> Flow:
    """`defined` says that the command defines a function of this name, which is then no mystery."""
    word = call.words[0]
    if not is_known(word) or "*" in word or "?" in word:
        call.find(Level.HIGH if REMOTE in word else Level.UNKNOWN, "runs a program whose name is not known beforehand")
    elif (name := _table_name(call)) is None:
        return run_script(call, None, call.words)
    elif name in FINDERS:
        return FINDERS[name](call)
    elif name in sections():
        return _by_table(call, name)
    elif name in _ALSO_BUILTINS and name != word:
        return call.run([name, *call.words[1:]])
    elif call.words[1:] in (["--version"], ["--help"]):
        call.find(Level.LOW, f"asks {name} about itself")
    elif not defined:
        call.find(Level.UNKNOWN, f"runs {name}, which the rules do not know")
        # It may be a wrapper.
        _follow_embedded_command(call, call.words[1:4], call.words[4:])
    _touch_loose_words(call, Access.NAME if defined else Access.USE, call.words[1:])
    return call.done(call.stdin.transformed())


def _table_name(call: Call) -> str | None:
    """What to look up; None for a script, which is judged by its content."""
    word = call.words[0]
    directory, name = os.path.split(word)
    name = _VERSION.sub("", name)
    if word.startswith("@"):
        return directory[1:] if name in ("cli", "test") else name
    if not directory or _SYSTEM_PROGRAMS.fullmatch(directory):
        # As in `uv run tool.py`.
        return None if name.endswith(".py") and name not in sections() else name
    if call.written(word) is not None or not (_INSTALLED_PROGRAMS.fullmatch(directory) or LAUNCHER.fullmatch(word)):
        return None
    call.habit = word
    call.find(Level.LOW, "runs a program that the project could have replaced")
    return name


def _by_table(call: Call, name: str) -> Flow:
    original, words = call.scope, call.words[1:]
    call.habit = call.words[0]
    if words in (["--version"], ["--help"], ["-version"]) or (words == ["version"] and name in parents()):
        return call.done(ANY)
    entry, arguments = _descend(call, name, words)
    if _asks_for_help(name, entry, words):
        call.find(Level.LOW, "asks for help")
        return call.done(ANY)
    matches = _matches(entry.rules, arguments)
    output = _apply(call, matches, arguments)
    _doubt(call, entry, arguments, matches)
    call.scope = original
    return call.done(output)


def _descend(call: Call, name: str, words: list[str]) -> tuple[Program, Arguments]:
    """Follow subcommands to the last that has a section, applying the options that stand before each."""
    while True:
        if words[1:] and _is_section(name, f"{words[0]} {words[1]}") and not _is_section(name, words[0]):
            subcommand, words = f"{words[0]} {words[1]}", words[2:]
        else:
            name = program(name).same_as or name
            entry = program(name)
            arguments, rest = parse_arguments(entry, words, partial(_is_section, name))
            if not rest:
                return entry, arguments
            general = [rule for rule in entry.rules if rule.options and not (rule.operands or rule.closed)]
            _apply(call, _matches(general, arguments), arguments)
            subcommand, *words = rest
        name, call.habit = f"{name} {subcommand}", f"{call.habit} {subcommand}"


def _is_section(parent: str, subcommand: str) -> bool:
    return f"{parent} {subcommand}" in sections()


def _matches(rules: list[Rule], arguments: Arguments) -> _Matches:
    matches = [(rule, found) for rule in rules if (found := match(rule, arguments))]
    if any(rule.level is not None and rule.verb != "else" and rule.operands for rule, _ in matches):
        return [(rule, found) for rule, found in matches if rule.verb != "else"]
    return matches


def _apply(call: Call, matches: _Matches, arguments: Arguments) -> Stream:
    """Every rule that matches counts."""
    subcommand = max((found.literals for rule, found in matches if rule.level is not None), key=len, default=[])
    call.habit = " ".join([call.habit, *subcommand])
    roles = [role for _, found in matches for role in found.roles]
    output = None
    for role, words in sorted(roles, key=lambda each: each[0] != "dir"):
        output = ROLES[role](call, words, arguments) or output
    for rule, _ in matches:
        if rule.verb.startswith("prints"):
            output = _printed(
                call, rule.verb, [word for role, words in roles if role in ("read", "search", "list") for word in words]
            )
        elif rule.level:
            bar = Bar.REFUSE if rule.verb == "never" else Bar.NONE
            reason = rule.reason or "works within the project"
            call.shell.effects.findings.append(Finding(rule.level, reason, call.part, call.habit, bar=bar))
            if rule.level is Level.LOW:
                call.touch(Access.WORK, ".")
    return output or call.stdin.transformed()


def _doubt(call: Call, entry: Program, arguments: Arguments, matches: _Matches) -> None:
    """No table knows every option, so what its rules leave unexplained is looked at for signs of trouble."""
    levels = [rule.level for rule, _ in matches if rule.level is not None]
    explained = {index for _, found in matches for index in found.explained}
    loose = [word for index, word in enumerate(arguments.operands) if index not in explained]
    _touch_loose_words(
        call, Access.NAME if levels and max(levels) is Level.SAFE else Access.USE, loose + arguments.loose
    )
    if not levels:
        call.find(
            Level.UNKNOWN, f"runs {shown(' '.join([call.habit, *loose[:1]]))[:60]}, which the rules do not settle"
        )
    if entry.has_risky_options and any(is_wild(word[:1]) for word in arguments.operands[: entry.options_end]):
        call.find(Level.UNKNOWN, "has an argument that is not known beforehand, and could be an option")
    if max(levels, default=Level.LOW) > Level.LOW:
        return
    if option := next(
        (each for each in arguments.options if _ALARMING_OPTION.match(each) and each not in entry.options), None
    ):
        call.find(Level.UNKNOWN, f"has the option {option}, which the rules do not know")
    if arguments.has("--") and loose and max(levels, default=Level.LOW) is Level.LOW:
        after = call.words[call.words.index("--") + 1 :]
        _follow_embedded_command(call, after[:1], after[1:])


def _follow_embedded_command(call: Call, candidates: list[str], rest: list[str]) -> None:
    """If a known program and its arguments stand among the words, the worst that it would do counts."""
    known = (index for index, word in enumerate(candidates) if word in sections() or word in FINDERS)
    start = next((index for index in known if candidates[index] not in _SUBCOMMANDS), None)
    if start is not None and len(words := [*candidates[start:], *rest]) > 1:
        findings = call.shell.effects.findings
        before = len(findings)
        call.run(words)
        findings[before:] = [each for each in findings[before:] if each.level > Level.UNKNOWN]


def _printed(call: Call, kind: str, files: list[str]) -> Stream:
    files = [file for file in files if file != "-"]
    match kind:
        case "prints-download":
            return Stream(REMOTE)
        case "prints-value":
            return Stream(ANY)
        case "prints-root":
            return Stream(str(checkout_of(call.scope.cwd).root) if is_known(call.scope.cwd) else ANY)
        case "prints-names":
            named = (
                file if "*" in file or os.path.isfile(call.path(file)) else f"{file}/{ANY}" for file in files or ["."]
            )
            return Stream("\n".join(named))
    if not files:
        return call.stdin
    return call.content(files[0]) if len(files) == 1 else Stream(WILD)


def _asks_for_help(name: str, entry: Program, words: list[str]) -> bool:
    """Only where `--help` is surely this program's own, and is neither passed on nor ignored."""
    if words[-1:] not in (["--help"], ["-help"]) or sum(word.startswith("-") for word in words) > 1 or name == "kill":
        return False
    operands = [operand for rule in entry.rules for operand in rule.operands]
    has_subcommands = entry is not program(name) or any(operand.choice for operand in operands)
    return has_subcommands and not any(operand.role for operand in operands)


def _touch_loose_words(call: Call, access: Access, words: list[str]) -> None:
    """A word whose meaning is not known may still name a path that is out of bounds."""
    for word in words:
        if len(word) < 1000 and not re.search(r"\s|://", word):
            for piece in re.split(r"[=:,@]", word):
                if not piece.startswith("-"):
                    call.touch(access, call.expand_home(piece))
