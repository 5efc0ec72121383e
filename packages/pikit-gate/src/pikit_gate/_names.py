"""What the name of a file or a host says about it. Paths are matched in lower case."""

import os
import re

from pikit_core.secrets import HOME_CREDENTIAL_FILES, SECRET_FILES


def any_of(words: str) -> str:
    """A regular expression with one alternative for each word, in which `*` stands for part of a name."""
    return "(?:" + "|".join(re.escape(word).replace(r"\*", "[^/]*") for word in words.split()) + ")"


_CREDENTIAL_PLACES = any_of(f"""{HOME_CREDENTIAL_FILES}
    .aws .azure .gnupg .kube .docker .password-store .oci .m2/settings.xml .mozilla .config/gcloud .config/gh .config/op
    .config/doctl .config/sops .config/age .config/google-chrome .config/chromium .config/bravesoftware .config/stripe
    .local/share/keyrings .*_history .mylogin.cnf .terraform.d .ethereum .bitcoin .wrangler .yarnrc.yml .bundle/config
    .nuget/nuget/nuget.config library/keychains library/cookies library/application*support/google
    library/application*support/firefox library/application*support/bravesoftware
    etc/shadow* etc/gshadow* etc/master.passwd etc/sudoers* etc/ssh/ssh_host_*key etc/ssl/private etc/letsencrypt/live
    etc/letsencrypt/archive etc/kubernetes etc/wireguard proc/*/environ proc/*/mem run/secrets var/run/secrets
    dev/mem dev/sd* dev/hd* dev/vd* dev/nvme* dev/disk* dev/rdisk*
""")
_TELLING_WORD = r"credential|secret|token|password|security|(?<![a-z])auth|api.?key"
CREDENTIALS = re.compile(
    rf"^(/private)?/(?!\.aws/config$){_CREDENTIAL_PLACES}(/|$)"
    r"|/\.ssh(?!/(?:[^/]*\.pub|known_hosts|config)$)(/|$)"
    # Some other program's hidden file, whose name gives it away.
    rf"|^/\.([^/]+/){{0,3}}[^/]*({_TELLING_WORD})[^/.]*(\.(json|ya?ml|toml|xml|txt|ini|db))?$"
)
"""Matched against a path with the home directory taken off."""

_STARTUP_FILES = any_of("""
    .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin .gitconfig
    .ssh .aws .pi .config/fish .config/git .config/systemd .config/autostart .config/pip .local/bin bin .xinitrc
    library/launchagents
""")
HOME_SYSTEM = re.compile(f"/{_STARTUP_FILES}(/|$)")
"""What, in a home directory, decides which programs run."""

_SYSTEM_DIRECTORIES = any_of("""
    etc usr bin sbin lib lib32 lib64 boot dev sys proc run var opt srv snap nix system library applications private
""")
SYSTEM = re.compile(f"/({_SYSTEM_DIRECTORIES}(/|$)|$)")
DEVICES = re.compile(r"/dev/(null|zero|u?random|tty|std(in|out|err)|fd/\d+|pts/\d+)|/proc/(self|\d+)/fd/.*")

_CACHES = any_of("""
    node_modules __pycache__ .venv .tox .nox .eggs *.egg-info .*_cache .cache .hypothesis .ipynb_checkpoints .next .nuxt
    .output .svelte-kit .turbo .parcel-cache .vite .astro .angular .docusaurus .expo .nyc_output .gradle .build
    .dart_tool .terraform .stack-work .zig-cache cmakefiles .sass-cache .benchmarks
""")
_BUILT = any_of("""
    dist build _build out target obj coverage htmlcov tmp temp logs venv zig-out cmake-build-* deriveddata pods _site
    storybook-static test-results playwright-report .tmp *.dsym bower_components
""")
_LITTER = any_of("""
    *.pyc *.pyo *.py[co] *.py[cod] *.o *.a *.so *.class *.obj *.out *.test *.log *.tmp *.bak *.orig *.rej *.swp *~ *.pid
    *.prof *.pprof *.gcda *.gcno *.profraw *.tsbuildinfo *.js.map *.aux .ds_store thumbs.db .coverage .coverage.*
    coverage.xml coverage.json coverage.html coverage.txt .eslintcache cmakecache.txt junit.xml lcov.info
""")
REGENERATED = re.compile(f"/{_CACHES}(/|$)|/{any_of('*.lock package-lock.json pnpm-lock.yaml')}$", re.IGNORECASE)
"""What a tool makes again, whatever git says of it. These are matched against a path within the project."""
BUILD_DIRECTORY = re.compile(f"/({_BUILT}|{_CACHES})(/|$)", re.IGNORECASE)
DISPOSABLE = re.compile(f"{BUILD_DIRECTORY.pattern}|/{_LITTER}$", re.IGNORECASE)
"""Build output and litter, unless git tracks it."""

_PERHAPS_BUILT = any_of("""
    bin lib es cjs esm types vendor env gen generated site cache artifacts output reports deps __snapshots__ build-*
    dist-* tmp_* tmp.* temp_* scratch*
""")
PERHAPS_DISPOSABLE = re.compile(f"/{_PERHAPS_BUILT}(/\\*)?$", re.IGNORECASE)
"""Output in one project and source in the next; disposable if git ignores it."""

_DATA = any_of("*.db *.sqlite *.sqlite3 *.duckdb *.rdb *.tfstate *.tfstate.* *.dump")
IRREPLACEABLE = re.compile(f"/{_DATA}$", re.IGNORECASE)

_SECRET_FILE = re.compile(any_of(SECRET_FILES) + r"|\.env\*")
_TEMPLATE = re.compile(
    r"[._-](example|sample|template|dist|defaults|schema|pub)(\.\w+)?$|^(cert|ca|fullchain|chain|public)\w*\.pem$"
)


def is_template(path: str) -> bool:
    """A sample or the public half of a file of secrets, such as .env.example."""
    name = os.path.basename(path)[-200:].lower()
    return bool(
        _TEMPLATE.search(name) and (_SECRET_FILE.fullmatch(name) or _SECRET_FILE.fullmatch(_TEMPLATE.sub(r"\2", name)))
    )


def is_secret_file(path: str) -> bool:
    return bool(_SECRET_FILE.fullmatch(os.path.basename(path)[-200:].lower())) and not is_template(path)


def is_loopback(host: str) -> bool:
    return bool(re.fullmatch(r"(.*\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|::1|", host))


def expand_home(path: str, home: str) -> str:
    return home + path[1:] if path == "~" or path.startswith("~/") else path


def within(path: str, directory: str) -> bool:
    return path == directory or path.startswith(directory.rstrip("/") + "/")
