"""Telling secrets from other text. No I/O."""

import re
from collections.abc import Iterator
from functools import cache

SECRET_FILES = """
    .env .env.* .env-* .env_* *.env .envrc .dev.vars .npmrc
    .netrc .pgpass .pypirc .git-credentials .htpasswd *.key *.pem
    *.p12 *.pfx *.jks *.keystore id_rsa* id_dsa* id_ecdsa* id_ed25519* credentials credentials.json credentials.y*ml
    secrets.json secrets.y*ml secrets.toml .secrets *.tfvars service*account*.json kubeconfig *.kubeconfig
"""
"""Names, apart by white space, in which `*` stands for any part."""
HOME_CREDENTIAL_FILES = """
    .aws/credentials .netrc .npmrc .pypirc .git-credentials .pgpass .my.cnf .vault-token .s3cfg .boto .terraformrc
    .docker/config.json .kube/config .config/gh/hosts.yml .config/glab-cli/config.yml .config/hub .gem/credentials
    .cargo/credentials .cargo/credentials.toml .terraform.d/credentials.tfrc.json .config/rclone/rclone.conf
    .config/gcloud/application_default_credentials.json .cache/huggingface/token .gradle/gradle.properties
    .config/git/credentials .claude/.credentials.json .codex/auth.json .composer/auth.json .databrickscfg
    .fly/config.yml
"""
"""Paths within a home directory."""

_MIN_CHARS, _MAX_CHARS = 6, 8192
# Each shape is looked for only in text that has its marker, which is far quicker than one pattern for all.
_SHAPES = {
    "AKIA": r"AKIA[A-Z0-9]{16}\b",
    "ASIA": r"ASIA[A-Z0-9]{16}\b",
    "AIza": r"AIza[\w-]{35}",
    "ya29.": r"ya29\.[\w.-]{20,}",
    "GOCSPX-": r"GOCSPX-[\w-]{20,}",
    "gh": r"gh[pousr]_[A-Za-z0-9]{30,}",
    "github_pat_": r"github_pat_\w{30,}",
    "glpat-": r"glpat-[\w-]{20,}",
    "sk-": r"sk-(?<![A-Za-z0-9]sk-)(?:[a-z0-9]{1,10}-){0,3}(?=[\w-]{0,200}?[A-Za-z0-9]{16})[\w-]{20,}",
    "k_": r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    "whsec_": r"whsec_[A-Za-z0-9+/=]{24,}",
    "xox": r"xox[abeprs]-[A-Za-z0-9-]{10,}",
    "xapp-": r"xapp-\d-[A-Za-z0-9-]{20,}",
    "hooks.slack.com": r"hooks\.slack\.com/services/(\w+/\w+/\w{20,})",
    "npm_": r"npm_[A-Za-z0-9]{36}",
    "pypi-": r"pypi-Ag[\w-]{50,}",
    "hf_": r"hf_[A-Za-z0-9]{30,}",
    "gsk_": r"gsk_[A-Za-z0-9]{40,}",
    "xai-": r"xai-[A-Za-z0-9]{40,}",
    "tvly-": r"tvly-[\w-]{24,}",
    "lin_api_": r"lin_api_[A-Za-z0-9]{30,}",
    "figd_": r"figd_[\w-]{30,}",
    "_v1_": r"do[opr]_v1_[a-f0-9]{64}",
    "hvs.": r"hvs\.[\w-]{24,}",
    "SG.": r"SG\.[\w-]{20,}\.[\w-]{30,}",
    "AGE-SECRET-KEY-": r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    "eyJ": r"eyJ(?<![\w-]eyJ)[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{16,}",
    "Bearer ": r"Bearer ((?=[\w.~+/-]{0,200}\d)[\w.~+/-]{24,}=*)",
}
# In source, what stands in a password's place is mostly a port, a tag or an interpolation.
_URL_PASSWORD = re.compile(r"://[\w.%+-]{0,100}:(?!\d+[/?#]|[$#%]?[{(<])([^\s/'\"`]{1,200})@(?!sha256:)")
_ANY_URL_PASSWORD = re.compile(r"://[^\s:/@]{0,100}:(?!\d+/)([^\s'\"]{1,200})@")
_WORD_MASK = bytes(ord("w") if re.match(r"[\w+/=.~-]", chr(byte), re.ASCII) else 0 for byte in range(256))
_LONG_WORD = b"w" * 15
# Only lines of base64 and headers may follow, as source that merely mentions the first line has no such thing.
_KEY_BLOCK = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"((?:(?:[\s\"',+]|\\[nr])*+"
    r"(?:[\w./-]{1,200}[:-](?=[A-Za-z0-9+/]{4}))?(?:[\w-]+: .*|[A-Za-z0-9+/=]{4,}+(?![\w(])))*+)"
)
# A line of a key, also where the line ends are written as `\n`.
_KEY_LINE = re.compile(r"(?<!\\)[A-Za-z0-9+/]{40,}={0,2}|(?<![\w\\+/])[A-Za-z0-9+/]{6,}={1,2}(?![\w=])")
_LAST_KEY_LINE = re.compile(r"(?:\n|\\n)[ \t]*([A-Za-z0-9+/]{8,39})(?=(?:\s|\\[nr])+-----END)")
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])([\w.-]{1,100}+)["']?[ \t]*(?:[:=]|(?<=password) )[ \t]*"""
    # Quoted; a list; a YAML block; or the rest of the line.
    r"""("(?:\\.|[^"\\])*+"|'[^']*+'|\[[^\[\]]*\]"""
    r"""|[|>][+-]?\r?\n([ \t]+).*(?:\n\3.*)*|(?!//|\{\s|\{")[^\s\[].*)"""
)
_LOUD_ASSIGNMENT = re.compile(r"""(?:KEY|TOKEN|SECRET|PASSWORD)\w{0,20}["']? ?[:=] *["']?([\w+/=.-]{16,})(?![\w(])""")
_REFERENCE = re.compile(
    r"\$[({]|\$(?:[A-Z_][A-Z\d_]*|[a-z_]+)$|%\w+%$|\{\{|\{[a-z_.]+\}$|<.*>$|[A-Z]+(?:_[A-Z]+)+$|process\.env|os\.environ"
    r"|!\w+ |op://|(?:~|\.{1,2}|/(?:etc|run|var|home|Users|usr|opt|tmp|app))/|/[\w./-]+\.[a-z]{2,4}$"
)
_FILLER = re.compile(
    r"(?i)^(?:\w{0,8}[_-])?your[_-]|[_-]here$|^change.?(?:me|this|it)|^replace.?me|placeholder|x{6}|\*{3}|\.{3}|__SECRET_"
)
_RANDOM = re.compile(r"(?=[A-Za-z0-9]{0,40}\d)(?=[A-Za-z0-9]{0,40}[A-Za-z])[A-Za-z0-9]{20}")
_RANDOM_WORD = re.compile(r"(?<![\w+-])[\w+-]{20,}+={0,2}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_SECRET_WORD = r"(token|keys?|pass|pw|pat|salt|auth|authorization|cookie|dsn|signature|webhook(_url)?)"
_STAGE = r"(_(\d+|base|data|b64|base64|prod|production|dev|staging|test|live|old|new|primary|secondary))*"
_SECRET_NAME = re.compile(
    rf"secret|passw(or)?d|passphrase|credential|connection_?string|apikey|\w_pwd$|(^|_|db){_SECRET_WORD}{_STAGE}$"
)
_ABOUT_A_SECRET = re.compile(
    r"(?<!webhook)_(path|file|dir|name|id|length|enabled|type|url|ttl|expiry|helper|store|region|host)$|public|publishable"
)


def is_secret_name(name: str) -> bool:
    """Of a variable or a key, in any style: API_KEY, apiKey, _authToken, client-key-data."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name[-100:]).lower()
    return name.startswith("TOKEN_") or (bool(_SECRET_NAME.search(words)) and not _ABOUT_A_SECRET.search(words))


def _hints_at_secret(name: str) -> bool:
    """Such as KEY_FOR_MAPS: not enough to go by, unless the value looks the part too."""
    return bool(re.search(rf"(^|_){_SECRET_WORD}_", name.lower())) and not _ABOUT_A_SECRET.search(name.lower())


def is_secret(name: str, value: str) -> bool:
    """Going by the name under which a value is kept, and by the value."""
    if is_secret_name(name) or name in ("access", "refresh"):
        # As in SORT_KEY=createdAt.
        identifier = value.isalpha() and len(value) < 16 and not re.search(r"pass|secret|pw", name.lower())
        return _could_be_secret(value) and not identifier
    mixed = len(value) >= 12 and re.search(r"\d", value) and re.search(r"[A-Za-z]", value) and "://" not in value
    return _hints_at_secret(name) and bool(mixed) and _could_be_secret(value)


def _could_be_secret(value: str) -> bool:
    """Not a reference to a variable, filler, or a word or number that would also turn up elsewhere."""
    common = re.fullmatch(r"[A-Za-z][a-z]{0,10}|(?=.{0,14}$)[a-z]+(?:[_ -][a-z]+)+|[\d.]{0,9}|[A-Z]{0,10}", value)
    return _MIN_CHARS <= len(value) <= _MAX_CHARS and not (common or _REFERENCE.match(value) or _FILLER.search(value))


def by_shape(text: str) -> Iterator[str]:
    """Secrets that give themselves away, wherever they stand."""
    if "://" in text:
        yield from filter(_could_be_secret, _URL_PASSWORD.findall(text))
    # Every other shape is a long word, so only lines that have one are searched.
    lines = "\n".join(_lines_with_long_words(text))
    for marker in _SHAPES if lines else ():
        if marker in lines:
            yield from filter(
                _could_be_secret, (found[found.lastindex or 0] for found in _shape(marker).finditer(lines))
            )
    if "PRIVATE KEY" in text:
        for block in _KEY_BLOCK.finditer(text):
            yield from _KEY_LINE.findall(block[1])
            yield from _LAST_KEY_LINE.findall(text, block.start(1), block.end() + 20)
    if any(word in lines for word in ("KEY", "TOKEN", "SECRET", "PASSWORD")):
        for found in _LOUD_ASSIGNMENT.finditer(lines):
            name = re.findall(r"\w+", lines[max(0, found.start() - 60) : found.start(1)])[-1]
            if is_secret_name(name) and _RANDOM.search(found[1]) and _could_be_secret(found[1]):
                yield found[1]


def in_credential_file(name: str, text: str) -> Iterator[str]:
    """The secrets of a dotenv, INI, YAML, JSON, TOML or netrc file, as they are written in it."""
    yield from by_shape(text)
    yield from filter(_could_be_secret, _ANY_URL_PASSWORD.findall(text))
    position = 0
    while found := _ASSIGNMENT.search(text, position):
        key, written = found[1], found[2]
        enclosed = len(written) > 1 and written[0] + written[-1] in ('""', "''", "[]")
        if written[0] == "[":
            values = re.findall(r"""["']([^"']*)["']""", written)
        elif found[3]:
            values = written.splitlines()[1:]
        else:
            values = (written[1:-1] if enclosed else re.split(r"\s#", written)[0]).splitlines()
        for value in map(str.strip, values):
            if is_secret(key, value):
                yield value
            elif "public" not in key.lower():
                words = _RANDOM_WORD.findall(value)
                yield from (
                    word for word in words if (_RANDOM.search(word) or _UUID.search(word)) and _could_be_secret(word)
                )
        position = found.end() if enclosed and written[0] != "[" else found.start(2)
    if name == ".pgpass":
        yield from filter(_could_be_secret, (line.split(":", 4)[-1] for line in text.splitlines()))
    elif len(words := text.split()) == 1 and not re.search(r"[=:]\w|[\"']", words[0]) and _could_be_secret(words[0]):
        yield words[0]


def _lines_with_long_words(text: str) -> Iterator[str]:
    # One byte for each character, so that positions agree.
    mask = text.encode("ascii", "replace").translate(_WORD_MASK)
    end = 0
    while (hit := mask.find(_LONG_WORD, end)) >= 0:
        start, end = text.rfind("\n", end, hit) + 1, text.find("\n", hit) % (len(text) + 1)
        yield text[start:end]


@cache
def _shape(marker: str) -> re.Pattern[str]:
    return re.compile(_SHAPES[marker])
