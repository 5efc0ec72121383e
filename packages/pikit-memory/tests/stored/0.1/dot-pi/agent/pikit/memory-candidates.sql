PRAGMA user_version = 1;
CREATE TABLE pending (
        row INTEGER PRIMARY KEY AUTOINCREMENT, project, number, type, text, source, created DEFAULT CURRENT_TIMESTAMP
    );
CREATE TABLE rejected (digest PRIMARY KEY) WITHOUT ROWID
;
INSERT INTO pending VALUES (1, 'a9aee720-4b65-4241-af0b-d00aab493272', 1, 'preference', 'From now on, always sign commits.', 'what you said', '2027-01-02 15:18:36');
INSERT INTO rejected VALUES ('f31a5cb65c1ee05d');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES ('pending', 2);
