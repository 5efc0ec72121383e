"""Linear on loopback. Its schema is made from the types in `@linear/sdk`, and a real GraphQL engine runs it.

So every request of every test has each field, argument, input key and variable checked against the vendor's types, and
gets only the fields that it selected.
"""

import base64
import json
import re
import uuid

import graphql
import pytest

from pikit_core.testing import Page, Site, call, from_npm
from pikit_linear import feature

SDK = "@linear/sdk@104.2.0"
KEY = "lin_api_" + "k3Y" * 13
NOW = "2030-01-02T03:04:05.000Z"
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


def types_in(archive):
    texts = (archive.extractfile(each).read() for each in archive if each.name.endswith(".d.mts"))
    return next(text for text in texts if b"\ntype Query = {" in text)


@pytest.fixture(scope="session")
def schema():
    """Deprecated and internal fields are left out, so that using one fails too."""
    comment = re.compile(r"/\*\*[^*]*\*+(?:[^/*][^*]*\*+)*/\s*")
    text = comment.sub(
        lambda found: "!" * bool(re.search(r"(?i)@deprecated|\[internal]", found[0])), from_npm(SDK, types_in)
    )
    bodies = dict(re.findall(r"^type (\w+) = (?:\w+ & )*\{\n(.*?)^\};", text, re.MULTILINE | re.DOTALL))
    enums = dict(re.findall(r"^declare enum (\w+) \{(.*?)\}", text, re.MULTILINE | re.DOTALL))
    made = {**graphql.specified_scalar_types}

    def members(name):
        return re.findall(r"^  ([a-z]\w*)\??: (.*);$", bodies.get(name, ""), re.MULTILINE)

    def type_of(written):
        if found := re.fullmatch(r"(?:Input)?Maybe<(.*)>", written):
            return type_of(found[1]).of_type
        if found := re.fullmatch(r"Array<(.*)>", written):
            return graphql.GraphQLNonNull(graphql.GraphQLList(type_of(found[1])))
        name = re.search(r'(\w+)("\])?$', written)[1]
        return graphql.GraphQLNonNull(made.get(name) or made.setdefault(name, named(name)))

    def field(owner, name, written):
        arguments = members(f"{owner}{name[0].upper()}{name[1:]}Args")
        return graphql.GraphQLField(
            type_of(written), {key: graphql.GraphQLArgument(type_of(each)) for key, each in arguments}
        )

    def named(name):
        if name in enums:
            return graphql.GraphQLEnumType(name, {each: each for each in re.findall(r'"(\w+)"', enums[name])})
        if name not in bodies:
            return graphql.GraphQLScalarType(name)
        if "__typename" in bodies[name]:
            return graphql.GraphQLObjectType(name, lambda: {key: field(name, key, each) for key, each in members(name)})
        return graphql.GraphQLInputObjectType(
            name, lambda: {key: graphql.GraphQLInputField(type_of(each)) for key, each in members(name)}
        )

    return graphql.GraphQLSchema(type_of("Query").of_type, type_of("Mutation").of_type, assume_valid=True)


COMPARATORS = {
    "eq": lambda value, wanted: value == wanted,
    "nin": lambda value, wanted: value not in wanted,
    "null": lambda value, wanted: (value is None) == wanted,
    "eqIgnoreCase": lambda value, wanted: value is not None and value.lower() == wanted.lower(),
    "containsIgnoreCase": lambda value, wanted: value is not None and wanted.lower() in value.lower(),
    "some": lambda value, wanted: any(meets(each, wanted) for each in value),
    "and": lambda value, wanted: all(meets(value, each) for each in wanted),
    "or": lambda value, wanted: any(meets(value, each) for each in wanted),
}


def meets(value, condition):
    return all(
        COMPARATORS[key](value, wanted) if key in COMPARATORS else value is not None and meets(value.get(key), wanted)
        for key, wanted in condition.items()
    )


def complexity(selections, variables):
    """A field is 0.1 and an object 1; a connection multiplies by its page size."""
    total = 0
    for each in selections.selections:
        given = {one.name.value: graphql.value_from_ast_untyped(one.value, variables) for one in each.arguments or ()}
        if not each.selection_set:
            total += 0.1
            continue
        paged = any(inner.name.value in ("nodes", "edges") for inner in each.selection_set.selections)
        total += 1 + complexity(each.selection_set, variables) * (given.get("first", 50) if paged else 1)
    return total


class Linear:
    """Lists come `page_size` at a time, whatever is asked for. What a thing lacks is null."""

    png = PNG
    key = KEY

    def __init__(self, sandbox, schema):
        self.sandbox, self.schema = sandbox, schema
        self.page_size = 100
        self.faults = {}
        """By top field, or by method for the storage: pages to send instead, in turn."""
        self.visits, self.calls, self.costs, self.invalid = [], [], [], []
        self.files, self.announced, self.tables = {}, {}, {}
        self.url = f"http://{Site(sandbox, self.serve).address}"
        self.storage = f"http://{Site(sandbox, self.store).address}"
        self.fill()

    def add(self, table, **fields):
        usual = {"id": str(uuid.uuid4()), "createdAt": NOW, "updatedAt": NOW, "url": f"https://linear.app/acme/{table}"}
        self.tables.setdefault(table, []).insert(0, thing := usual | fields)
        return thing

    def user(self, name, handle, **more):
        usual = {"active": True, "admin": False, "guest": False, "isMe": False, "organization": {"name": "Acme"}}
        return self.add("users", **usual | more, name=name, displayName=handle, email=f"{handle}@acme.example")

    def label(self, name, **more):
        return self.add("issueLabels", **{"isGroup": False} | more, name=name)

    def issue(self, title, team=None, **more):
        team = team or self.eng
        name = f"{team['key']}-{sum(each['team'] is team for each in self.tables.get('issues', ())) + 1}"
        usual = {
            "state": team["states"][0],
            "priority": 0,
            "priorityLabel": "No priority",
            "labels": [],
            "comments": [],
        }
        return self.add("issues", **usual | more, title=title, team=team, identifier=name, branchName=name.lower())

    def comment(self, issue, body, **more):
        issue["comments"].insert(0, comment := self.add("comments", body=body, **more))
        return comment

    def fill(self):
        self.eng, self.ops = (
            self.add("teams", key=key, name=name, timezone="UTC", issueEstimationType="linear")
            for key, name in (("ENG", "Engineering"), ("OPS", "Operations"))
        )
        self.me = self.user("Ada Byron", "ada", isMe=True, teams=[self.eng])
        self.sams = [self.user("Sam Lee", "sam"), self.user("Sam Lee", "slee")]
        self.user("Old Hand", "old", active=False)
        kinds = {"Todo": "unstarted", "In Progress": "started", "Done": "completed", "Canceled": "canceled"}
        for team in (self.eng, self.ops):
            team["states"] = [
                self.add("workflowStates", name=name, type=kind, team=team, position=1) for name, kind in kinds.items()
            ]
            for number in (7, 8):
                flags = {"isActive": number == 7, "isNext": number == 8, "startsAt": NOW, "endsAt": NOW}
                self.add("cycles", number=number, team=team, progress=0.25, **flags)
        self.bug = self.label("Bug")
        self.label("Urgent", team=self.eng), self.label("Urgent", team=self.ops)
        for group in ("Area", "Layer"):
            self.label("Web", parent=self.label(group, isGroup=True))
        teams = {"teams": [self.eng], "accessibleTeams": [self.eng]}
        self.shop = self.add(
            "projects", name="Shop", slugId="0a1b2c", status={"name": "Started"}, progress=0.5, description="", **teams
        )
        self.guide = self.add("documents", title="Checkout guide", slugId="3d4e5f", project=self.shop, content="Pay.")
        self.cart = self.issue("Cart forgets its coupon", assignee=self.me, labels=[self.bug], project=self.shop)

    def find(self, table, name):
        for each in self.tables.get(table, ()):
            if name in (each["id"], each.get("identifier")):
                return each
        raise graphql.GraphQLError(f"Entity not found: {table}", extensions={"type": "invalid input"})

    def resolve(self, source, info, **given):
        name, returns = info.field_name, graphql.get_named_type(info.return_type).name
        if info.parent_type.name == "Mutation":
            return {"success": True, **getattr(self, f"on_{name}")(**given)}
        if info.parent_type.name != "Query":
            return self.page(source.get(name, []), **given) if returns.endswith("Connection") else source.get(name)
        if name == "searchIssues":
            return self.page([each for each in self.tables["issues"] if given["term"] in each["title"]], **given)
        if name == "viewer":
            return self.me
        return self.find(f"{name}s", given["id"]) if "id" in given else self.page(self.tables.get(name, []), **given)

    def page(self, things, first=50, after=None, **given):
        assert 0 < first <= 250
        things = [
            each
            for each in things
            if meets(each, given.get("filter") or {})
            and (given.get("includeArchived") or not each.get("archivedAt"))
            and (given.get("includeDisabled") or each.get("active", True))
        ]
        rest = things[[each["id"] for each in things].index(after) + 1 :] if after else things
        nodes = rest[: min(first, self.page_size)]
        return {
            "nodes": nodes,
            "edges": [{"cursor": each.get("id"), "node": each} for each in nodes],
            "pageInfo": {"hasNextPage": len(rest) > len(nodes), "endCursor": nodes[-1].get("id") if nodes else None},
        }

    def change(self, issue, values):
        tables = {"state": "workflowStates", "assignee": "users", "parent": "issues"}
        for key, value in values.items():
            if key.endswith("Ids"):
                named = [self.find("issueLabels", each) for each in value]
                kept = [each for each in issue["labels"] if each["id"] not in value]
                issue["labels"] = {"labelIds": named, "addedLabelIds": kept + named, "removedLabelIds": kept}[key]
            elif key.endswith("Id"):
                issue[key[:-2]] = value and self.find(tables.get(key[:-2], f"{key[:-2]}s"), value)
            else:
                issue[key] = value
        issue["priorityLabel"] = ["No priority", "Urgent", "High", "Medium", "Low"][issue["priority"]]
        return {"issue": issue}

    def on_issueCreate(self, input):  # noqa: N802
        return self.change(self.issue(input["title"], self.find("teams", input["teamId"])), input)

    def on_issueUpdate(self, id, input):  # noqa: N802
        return self.change(self.find("issues", id), input)

    def on_commentCreate(self, input):  # noqa: N802
        issue = self.find("issues", input["issueId"])
        return {"comment": self.comment(issue, input["body"], user=self.me, parentId=input.get("parentId"))}

    def on_fileUpload(self, **given):  # noqa: N802
        path = f"/files/{len(self.announced)}"
        self.announced[path] = given
        places = {"uploadUrl": f"{self.storage}{path}?signature=s1gned", "assetUrl": f"{self.url}{path}"}
        return {"uploadFile": places | {"headers": [{"key": "X-Goog-Meta", "value": "needed"}]}}

    def store(self, visit):
        self.visits.append(visit)
        if self.faults.get(visit.method):
            return self.faults[visit.method].pop(0)
        if visit.method == "GET":
            return Page(self.files[visit.path])
        told = self.announced[visit.path]
        signed = (
            visit.query["signature"],
            visit.headers["x-goog-meta"],
            visit.headers["content-type"],
            len(visit.body),
        )
        if signed != ("s1gned", "needed", told["contentType"], told["size"]) or "authorization" in visit.headers:
            return Page(b"SignatureDoesNotMatch", 403)
        self.files[visit.path] = visit.body
        return Page(b"")

    def serve(self, visit):
        if (sent := visit.headers.get("authorization")) != self.key:
            return self.refusal(f"Authentication required, not {sent}", "authentication error")
        if visit.method == "GET":
            file = self.files.get(visit.path, Page(b"", 404))
            return file if isinstance(file, Page) else Page(file)
        body = json.loads(visit.body)
        document, variables = graphql.parse(body["query"]), body["variables"]
        selections = document.definitions[0].selection_set
        self.calls.append(top := selections.selections[0].name.value)
        self.costs.append(complexity(selections, variables))
        if self.faults.get(top):
            return self.faults[top].pop(0)
        errors = graphql.validate(self.schema, document)
        if not errors:
            result = graphql.execute_sync(self.schema, document, variable_values=variables, field_resolver=self.resolve)
            errors = [each for each in result.errors or () if not each.extensions]
        self.invalid += errors
        return Page({"errors": [each.formatted for each in errors]}, 400) if errors else Page(result.formatted)

    @staticmethod
    def refusal(message, kind, status=400, headers=None):
        error = {"message": message, "extensions": {"type": kind, "code": kind.upper().replace(" ", "_")}}
        return Page({"errors": [error]}, status, headers or {})

    async def __call__(self, tool, session=None, /, **arguments):
        """Run a tool that needs nothing of Pi, as the host does."""
        result = await feature.tools[f"linear_{tool}"].run(session, arguments)
        return "\n".join(block["text"] for block in result["content"])

    async def start(self, *arguments):
        self.sandbox.configure(gate={"blockLevel": "high"})
        self.sandbox.install()
        self.pi = await self.sandbox.rpc(*arguments)
        assert "linear_" in await self.ask("tool_search", query="linear")
        return self.pi

    async def ask(self, tool, /, **arguments):
        """Have the model call a tool in Pi."""
        self.sandbox.model.script(call(tool, **arguments), "Done.")
        await self.pi.run("Go on.")
        return self.pi.tool_results[-1]


@pytest.fixture
def linear(schema, sandbox, monkeypatch):
    service = Linear(sandbox, schema)
    for name, value in {"LINEAR_GRAPHQL_URL": f"{service.url}/graphql", "LINEAR_API_KEY": KEY}.items():
        sandbox.env[name] = value
        monkeypatch.setenv(name, value)
    yield service
    assert not service.invalid
    assert max(service.costs, default=0) < 5_000, "One query may cost 10,000 points; this leaves a margin."
