"""Figma on loopback. It holds every request, and every answer of its own, to Figma's OpenAPI file."""

import base64
import copy
import functools
import json
import re
import tempfile
from pathlib import Path
from urllib.parse import quote

import jsonschema
import pytest
import yaml

from pikit_core.testing import Page, Site, call, from_npm, say
from pikit_figma import _indexer
from pikit_figma._design import Design
from pikit_figma._sample import KEY, metadata_of, rgba, shop

SPEC = "@figma/rest-api-spec@0.47.0"
TOKEN = "figd_" + "t0K" * 13
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
ROUTES = {
    "/v1/files/{file_key}": "file",
    "/v1/images/{file_key}": "render",
    "/v1/files/{file_key}/meta": "meta",
    "/v1/files/{file_key}/images": "fills",
    "/v1/files/{file_key}/variables/local": "variables",
    "/v1/me": "me",
}


def openapi_in(archive):
    return json.dumps(yaml.safe_load(archive.extractfile("package/openapi/openapi.yaml")), default=str).encode()


@functools.cache
def spec():
    return json.loads(from_npm(SPEC, openapi_in))


def _one_of(validator, choices, instance, schema):
    """OpenAPI's discriminator. Without it each layer is tried as every kind of layer, at every level."""
    chosen = isinstance(instance, dict) and schema.get("discriminator", {}).get("mapping", {}).get(instance.get("type"))
    if chosen and {"$ref": chosen} in choices:
        yield from validator.descend(instance, {"$ref": chosen})
    else:
        yield from jsonschema.Draft202012Validator.VALIDATORS["oneOf"](validator, choices, instance, schema)


Validator = jsonschema.validators.extend(jsonschema.Draft202012Validator, {"oneOf": _one_of})


@functools.cache
def check_answer(route, status, body):
    name = spec()["paths"][route]["get"]["responses"][str(status)]["$ref"].rpartition("/")[2]
    schema = spec()["components"]["responses"][name]["content"]["application/json"]["schema"]
    Validator({**schema, "components": spec()["components"]}).validate(json.loads(body))


def check_request(route, visit):
    parameters = {each["name"]: each for each in spec()["paths"][route]["get"].get("parameters", ())}
    assert visit.method == "GET"
    assert {name for name, each in parameters.items() if each.get("required")} <= {*visit.query, "file_key"}
    for name, value in visit.query.items():
        schema = parameters[name]["schema"]
        Validator(schema).validate(value if schema["type"] == "string" else json.loads(value))


def variables():
    common = {"key": "k", "remote": False, "hiddenFromPublishing": False}
    each = common | {"variableCollectionId": "C:1", "description": "", "scopes": [], "codeSyntax": {}}
    alias = {"type": "VARIABLE_ALIAS", "id": "VariableID:6:2"}
    rows = [
        ("VariableID:6:1", "space/m", "FLOAT", [16, 12], {"codeSyntax": {"WEB": "var(--space-m)"}}),
        ("VariableID:6:2", "ink", "COLOR", [rgba("111827"), rgba("ffffff")], {}),
        ("VariableID:6:3", "text", "COLOR", [alias, alias], {}),
    ]
    found = {
        key: each | {"id": key, "name": name, "resolvedType": kind, "valuesByMode": {"L": light, "D": dark}, **more}
        for key, name, kind, (light, dark), more in rows
    }
    modes = [{"modeId": "L", "name": "Light"}, {"modeId": "D", "name": "Dark"}]
    theme = common | {"id": "C:1", "name": "Theme", "modes": modes, "defaultModeId": "L", "variableIds": [*found]}
    return {"variables": found, "variableCollections": {"C:1": theme}}


def ids_in(node):
    return {node["id"]}.union(*map(ids_in, node.get("children", ())))


def pruned(node, ids, depth):
    """What `ids` and `depth` leave. Pages always stay."""
    if node["id"] in ids or "children" not in node:
        return node
    kept = [each for each in node["children"] if not ids or each["type"] == "CANVAS" or ids & ids_in(each)]
    return node | {"children": [pruned(each, ids, depth - 1) for each in kept] if depth else []}


class Figma:
    token = TOKEN

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.file = shop()
        self.calls = []
        """The kind of each, with its query."""
        self.faults = {}
        """By kind: a status, with words and headers; a `Page` that is no answer of Figma's; or a function."""
        self.too_large = False
        self.violations = []
        self.downloads = []
        self.store = Site(sandbox, self.download)
        sandbox.env |= {"PIKIT_FIGMA_URL": f"http://{Site(sandbox, self.serve).address}", "FIGMA_TOKEN": TOKEN}

    @property
    def spent(self):
        """The calls of tier 1."""
        return [kind for kind, _ in self.calls if kind in ("file", "render")]

    def edit(self, words="Your basket"):
        self.file = copy.deepcopy(self.file) | {"version": str(int(self.file["version"]) + 1)}
        self.file["document"]["children"][0]["children"][0]["children"][0]["characters"] = words

    def throttle(self, kind, seconds):
        self.faults[kind] = (
            429,
            "Rate limit exceeded",
            {"retry-after": str(seconds), "x-figma-rate-limit-type": "low"},
        )

    def serve(self, visit):
        try:
            (route,) = (each for each in ROUTES if re.fullmatch(each.replace("{file_key}", r"\w+"), visit.path))
            check_request(route, visit)
            self.calls.append((kind := ROUTES[route], visit.query))
            fault = self.faults.get(kind)
            if isinstance(fault := fault() if callable(fault) else fault, Page):
                return fault
            page = self.answer(kind, visit, fault)
            check_answer(route, page.status, json.dumps(page.body))
        except Exception as error:
            self.violations.append(f"{visit.path} {visit.query}: {str(error)[:600]}")
            return Page({}, 418)
        return page

    def answer(self, kind, visit, fault):
        if visit.headers.get("x-figma-token") != TOKEN:
            fault = (403, f"Invalid token {visit.headers.get('x-figma-token')}")
        elif kind != "me" and KEY not in visit.path:
            fault = (404, "Not found")
        elif kind == "file" and self.too_large and not visit.query:
            fault = (400, "Request too large")
        if fault:
            status, words, *headers = fault
            said = {"error": True, "message": words} if kind == "variables" else {"err": words}
            return Page({"status": status, **said}, status, *headers)
        ids = {*filter(None, visit.query.get("ids", "").split(","))}
        store, fine = f"http://{self.store.address}", {"error": False, "status": 200}
        if kind == "file":
            return Page(self.file | {"document": pruned(self.file["document"], ids, int(visit.query.get("depth", -1)))})
        if kind == "render":
            version, known = visit.query.get("version", self.file["version"]), ids_in(self.file["document"])
            urls = {each: f"{store}/{version}/{quote(each)}.{visit.query['format']}" for each in ids & known}
            return Page({"err": None, "images": dict.fromkeys(ids) | urls})
        return Page(
            {
                "meta": metadata_of(self.file),
                "fills": fine | {"meta": {"images": {"f00d": f"{store}/f00d"}}},
                "variables": fine | {"meta": variables()},
                "me": {"id": "1", "handle": "Ada", "img_url": "", "email": "ada@example.com"},
            }[kind]
        )

    def download(self, visit):
        self.downloads.append(visit.path)
        if TOKEN in str(visit):
            self.violations.append("The token reached the picture store.")
        if status := self.faults.get("store"):
            return Page(b"", status)
        return Page(f"<svg><!-- {visit.path} --></svg>".encode() if "svg" in visit.path else PNG + visit.path.encode())

    async def run(self, pi, *steps):
        """Has the model search for the tools and take these steps, in real Pi. Gives their results."""
        before = len(pi.tool_results)
        self.sandbox.model.script(call("tool_search", query="figma design"), *steps, say("Done."))
        await pi.reply_to("Build it.")
        return pi.tool_results[before + 1 :]


@pytest.fixture(scope="session", autouse=True)
def _spec_fetched_with_the_real_home():
    spec()


@pytest.fixture
def figma(sandbox):
    sandbox.configure(figma={"recheckSeconds": 0})
    sandbox.install()
    yield (service := Figma(sandbox))
    assert not service.violations


@pytest.fixture
def index(tmp_path):
    """Makes a `Design` of a file that Figma's schema accepts."""

    def build(file, *, checked=True):
        if checked:
            check_answer("/v1/files/{file_key}", 200, json.dumps(file))
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        (folder / "answer").write_text(json.dumps(file))
        _indexer.build(folder / "answer", folder / "index", {"stamp": "1", "fetched": 0, "roots": None})
        return Design(folder / "index")

    return build
