PRAGMA user_version = 1;
CREATE TABLE runs (
        id TEXT PRIMARY KEY, tree TEXT NOT NULL, parent TEXT NOT NULL, owner TEXT NOT NULL, name TEXT NOT NULL,
        spec TEXT NOT NULL, depth INTEGER NOT NULL, created REAL NOT NULL, host INTEGER NOT NULL,
        state TEXT NOT NULL, started REAL NOT NULL, ended REAL NOT NULL, answer TEXT NOT NULL, detail TEXT NOT NULL,
        cost REAL NOT NULL, tokens INTEGER NOT NULL, own_from INTEGER NOT NULL, removed INTEGER NOT NULL DEFAULT 0
    );
CREATE INDEX runs_by_tree ON runs (tree);
CREATE INDEX runs_by_parent ON runs (parent);
CREATE TABLE inbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT, run TEXT NOT NULL, text TEXT NOT NULL, receipt TEXT UNIQUE
    );
CREATE INDEX inbox_by_run ON inbox (run);
CREATE TABLE receipts (receipt TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE endings (
        receipt TEXT PRIMARY KEY, run TEXT NOT NULL, parent TEXT NOT NULL, state TEXT NOT NULL, text TEXT NOT NULL
    );
INSERT INTO runs VALUES ('feddc76e-b690-4650-b9ec-84214ae95e1e', '01a2d6fb-c520-719b-94de-3bcbdc8cd950', '01a2d6fb-c520-719b-94de-3bcbdc8cd950', 'subagents', 'finder', '{"name":"finder","model":{"provider":"scripted","id":"dollar"},"thinkingLevel":"medium","tools":["read"],"withoutTools":[],"cwd":"@HOME@/project","systemPrompt":null,"instructions":"You are a subagent: another agent gave you this task, and your final message is all that it will see of your work.","sessionFile":null,"projectContext":true,"extensions":[],"transport":"shared","maxTokens":null,"settings":{},"launcher":null,"prompt":"Find the parser","fork":false,"isolated":false,"checkoutsIn":null,"readOnly":false,"answerSchema":null,"atOnce":false,"silent":false}', 1, 1798903162.8499942, 30964, 'done', 1798903162.8600886, 1798903163.2738326, 'It is in parse.py', '', 4.0, 770, @END .pi/agent/pikit/agents/feddc76e-b690-4650-b9ec-84214ae95e1e.jsonl:1@, 0);
INSERT INTO runs VALUES ('fbd3d5e9-ee8a-4859-abc5-5954b8c10da5', '01a2d6fb-c520-719b-94de-3bcbdc8cd950', '01a2d6fb-c520-719b-94de-3bcbdc8cd950', 'subagents', 'btw', '{"name":"btw","model":{"provider":"scripted","id":"default"},"thinkingLevel":"medium","tools":["read","grep","find","ls"],"withoutTools":[],"cwd":"@HOME@/project","systemPrompt":null,"instructions":"The user has a side question. Another agent carries on with the work above: do not continue it, and change nothing. Answer briefly.","sessionFile":null,"projectContext":true,"extensions":[],"transport":"shared","maxTokens":null,"settings":{},"launcher":null,"prompt":"Which file was it?","fork":true,"isolated":false,"checkoutsIn":null,"readOnly":true,"answerSchema":null,"atOnce":true,"silent":true}', 1, 1798903163.5496616, 30964, 'done', 1798903163.5583785, 1798903164.2709196, 're: Which file was it?', '', 0.0, 1515, @END .pi/agent/pikit/agents/fbd3d5e9-ee8a-4859-abc5-5954b8c10da5.jsonl:13@, 0);
INSERT INTO runs VALUES ('bc3bc797-b6ef-4ef0-a5f8-e4dc4a592b13', '01a2d6fb-c520-719b-94de-3bcbdc8cd950', '01a2d6fb-c520-719b-94de-3bcbdc8cd950', 'subagents', 'counter', '{"name":"counter","model":{"provider":"scripted","id":"default"},"thinkingLevel":"medium","tools":null,"withoutTools":[],"cwd":"@HOME@/project","systemPrompt":null,"instructions":"You are a subagent: another agent gave you this task, and your final message is all that it will see of your work.","sessionFile":null,"projectContext":true,"extensions":[],"transport":"shared","maxTokens":null,"settings":{},"launcher":null,"prompt":"Count the lines","fork":false,"isolated":false,"checkoutsIn":null,"readOnly":false,"answerSchema":null,"atOnce":false,"silent":false}', 1, 1798903164.486748, 30964, 'interrupted', 1798903164.490326, 1798903164.9183638, '', '', 0.0, 0, @END .pi/agent/pikit/agents/feddc76e-b690-4650-b9ec-84214ae95e1e.jsonl:1@, 0);
INSERT INTO endings VALUES ('bf113e1ffb91e1ad', 'bc3bc797-b6ef-4ef0-a5f8-e4dc4a592b13', '01a2d6fb-c520-719b-94de-3bcbdc8cd950', 'interrupted', '<agent name="counter" status="interrupted">
Pi stopped while it was working. Send it a message to have it continue from its transcript.
</agent>');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES ('inbox', 3);
