PRAGMA user_version = 1;
CREATE TABLE health (
        model TEXT PRIMARY KEY, failed_at REAL NOT NULL, until REAL NOT NULL, streak INTEGER NOT NULL,
        kind TEXT NOT NULL, error TEXT NOT NULL
    );
CREATE TABLE decisions (
        id INTEGER PRIMARY KEY, at REAL NOT NULL, prompt TEXT NOT NULL, how TEXT NOT NULL, reply TEXT NOT NULL,
        level TEXT NOT NULL, tier TEXT NOT NULL, model TEXT NOT NULL, effort TEXT NOT NULL, why TEXT NOT NULL
    );
CREATE TABLE quotas (
        provider TEXT PRIMARY KEY, checked REAL NOT NULL DEFAULT 0, windows TEXT NOT NULL DEFAULT '[]',
        problem TEXT NOT NULL DEFAULT '', claimed_until REAL NOT NULL DEFAULT 0, paused_until REAL NOT NULL DEFAULT 0
    );
INSERT INTO health VALUES ('scripted/tired', 1798903076.610885, 1798906676.610885, 1, 'rate limit', '429: {"message":"slow down"}');
INSERT INTO decisions VALUES (1, 1798903076.424579, 'Redesign the storage', 'agent classifier', 'high', 'high', 'high', 'scripted/tired', 'high', '');
INSERT INTO decisions VALUES (2, 1798903076.6827533, 'Redesign the storage', 'failover', '', 'high', 'high', 'scripted/backup', 'high', 'scripted/tired: 429: {"message":"slow down"}');
INSERT INTO quotas VALUES ('zai', 1798903077.4580128, '[{"used": 100.0, "seconds": 18000.0, "resets": 1798906677.0, "name": "", "model": "", "exclusive": false, "meters_models": true}]', '', 0.0, 1798903077.4580128);
