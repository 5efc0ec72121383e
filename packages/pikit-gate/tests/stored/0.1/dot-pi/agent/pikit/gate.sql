PRAGMA user_version = 1;
CREATE TABLE grants (
        owner TEXT NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL, label TEXT NOT NULL, at REAL NOT NULL,
        PRIMARY KEY (owner, kind, key)
    );
CREATE TABLE freezes (session TEXT PRIMARY KEY, path TEXT NOT NULL);
CREATE TABLE answers (key TEXT PRIMARY KEY, level TEXT NOT NULL, reason TEXT NOT NULL, at REAL NOT NULL);
CREATE TABLE audit (
        id INTEGER PRIMARY KEY, at REAL NOT NULL, session TEXT NOT NULL, agent TEXT NOT NULL, cwd TEXT NOT NULL,
        tool TEXT NOT NULL, call TEXT NOT NULL, level TEXT NOT NULL, outcome TEXT NOT NULL, reason TEXT NOT NULL
    );
CREATE TABLE keys (name TEXT PRIMARY KEY, key BLOB NOT NULL);
INSERT INTO grants VALUES ('repository:@HOME@/project/.git', 'exact', 'f2389ce0dadde5424b73f2a3777f9ca4ae83ad7c1f1b08f845dcaee6b8547b71', 'exactly rm -rf drafts', 1798903134.1989632);
INSERT INTO grants VALUES ('session:01a2d6fb-56e7-703e-a1fc-977caf8939ce', 'pattern', 'git push', 'git push', 1798903135.5984433);
INSERT INTO freezes VALUES ('01a2d6fb-56e7-703e-a1fc-977caf8939ce', '@HOME@/project/src');
INSERT INTO answers VALUES ('c1448aa306a4f640d94bde46beba310b686947bd410f8c874240e630325114ff', 'safe', 'it only prints', 1798903134.763273);
INSERT INTO audit VALUES (1, 1798903134.1995077, '01a2d6fb-56e7-703e-a1fc-977caf8939ce', '', '@HOME@/project', 'bash', 'rm -rf drafts', 'high', 'allowed in this repository', 'deletes all of drafts');
INSERT INTO audit VALUES (2, 1798903134.770278, '01a2d6fb-56e7-703e-a1fc-977caf8939ce', '', '@HOME@/project', 'bash', 'frobnicate --list', 'safe', 'allowed', 'was rated safe by the classifier: it only prints');
INSERT INTO audit VALUES (3, 1798903135.259757, '01a2d6fb-56e7-703e-a1fc-977caf8939ce', '', '@HOME@/project', 'bash', 'echo "$TOKEN_DOOR"', 'medium', 'allowed once', 'prints a secret');
INSERT INTO keys VALUES ('placeholders', X'0b7c38dedb746d370445a2cfdc2aa67b33a054759c539f71d00c78e69868ed8c');
