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
INSERT INTO runs VALUES ('ef3a6642-5c2e-474e-b72d-b38185b38a1e', '01a2d714-2b6e-76e0-84ab-8001a0530bc6', '01a2d714-2b6e-76e0-84ab-8001a0530bc6', 'subagents', 'finder', '{"name":"finder","model":{"provider":"scripted","id":"dollar"},"thinkingLevel":"medium","tools":["read"],"withoutTools":[],"cwd":"@HOME@/project","systemPrompt":null,"instructions":"You are a subagent: another agent gave you this task, and your final message is all that it will see of your work.","sessionFile":null,"projectContext":true,"extensions":[],"transport":"shared","maxTokens":null,"settings":{},"launcher":null,"prompt":"Find the parser","fork":false,"isolated":false,"checkoutsIn":null,"readOnly":false,"answerSchema":null,"atOnce":false,"silent":false}', 1, 1798904757.5400593, 3824, 'done', 1798904757.546288, 1798904757.7070718, 'It is in parse.py', '', 4.0, 768, @END .pi/agent/pikit/agents/ef3a6642-5c2e-474e-b72d-b38185b38a1e.jsonl:1@, 0);
INSERT INTO runs VALUES ('7db6d6b7-3f37-4365-bf6e-8e0b14bcc378', '01a2d714-2b6e-76e0-84ab-8001a0530bc6', '01a2d714-2b6e-76e0-84ab-8001a0530bc6', 'subagents', 'btw', '{"name":"btw","model":{"provider":"scripted","id":"default"},"thinkingLevel":"medium","tools":["read","grep","find","ls"],"withoutTools":[],"cwd":"@HOME@/project","systemPrompt":null,"instructions":"The user has a side question. Another agent carries on with the work above: do not continue it, and change nothing. Answer briefly.","sessionFile":null,"projectContext":true,"extensions":[],"transport":"shared","maxTokens":null,"settings":{},"launcher":null,"prompt":"Which file was it?","fork":true,"isolated":false,"checkoutsIn":null,"readOnly":true,"answerSchema":null,"atOnce":true,"silent":true}', 1, 1798904757.7583973, 3824, 'done', 1798904757.76054, 1798904758.105094, 're: Which file was it?', '', 0.0, 1513, @END .pi/agent/pikit/agents/7db6d6b7-3f37-4365-bf6e-8e0b14bcc378.jsonl:14@, 0);
INSERT INTO runs VALUES ('26dcafa6-2bcd-4620-8306-3bd56a7f24c8', '01a2d714-2b6e-76e0-84ab-8001a0530bc6', '01a2d714-2b6e-76e0-84ab-8001a0530bc6', 'subagents', 'counter', '{"name":"counter","model":{"provider":"scripted","id":"default"},"thinkingLevel":"medium","tools":null,"withoutTools":[],"cwd":"@HOME@/project","systemPrompt":null,"instructions":"You are a subagent: another agent gave you this task, and your final message is all that it will see of your work.","sessionFile":null,"projectContext":true,"extensions":[],"transport":"shared","maxTokens":null,"settings":{},"launcher":null,"prompt":"Count the lines","fork":false,"isolated":false,"checkoutsIn":null,"readOnly":false,"answerSchema":null,"atOnce":false,"silent":false}', 1, 1798904758.1800497, 3824, 'interrupted', 1798904758.1863437, 1798904758.4022515, '', '', 0.0, 0, @END .pi/agent/pikit/agents/ef3a6642-5c2e-474e-b72d-b38185b38a1e.jsonl:1@, 0);
INSERT INTO endings VALUES ('ec9eb020e020c7c9', '26dcafa6-2bcd-4620-8306-3bd56a7f24c8', '01a2d714-2b6e-76e0-84ab-8001a0530bc6', 'interrupted', '<agent name="counter" status="interrupted">
Pi stopped while it was working. Send it a message to have it continue from its transcript.
</agent>');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES ('inbox', 3);
