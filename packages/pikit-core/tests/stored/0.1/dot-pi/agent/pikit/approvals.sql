PRAGMA user_version = 1;
CREATE TABLE approvals (repository TEXT, digest TEXT, PRIMARY KEY (repository, digest));
INSERT INTO approvals VALUES ('@HOME@/project', '0f169ecd23186c0b12cca207aa95c5ade88a54bec9c4b80cd9c3ca570692409d');
