PRAGMA user_version = 1;
CREATE TABLE teams (
        id INTEGER PRIMARY KEY AUTOINCREMENT, repository TEXT NOT NULL, name TEXT NOT NULL, kind TEXT NOT NULL,
        UNIQUE (repository, name)
    );
CREATE TABLE facts (
        team INTEGER NOT NULL REFERENCES teams ON DELETE CASCADE, key TEXT NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (team, key)
    );
CREATE TABLE members (
        team INTEGER NOT NULL REFERENCES teams ON DELETE CASCADE, name TEXT NOT NULL, place TEXT NOT NULL,
        role TEXT NOT NULL, purpose TEXT NOT NULL, status TEXT NOT NULL, model TEXT NOT NULL, activity TEXT NOT NULL,
        stopped INTEGER NOT NULL, transient INTEGER NOT NULL, bell TEXT NOT NULL, session TEXT NOT NULL,
        transcript TEXT NOT NULL, spec TEXT NOT NULL, pane TEXT NOT NULL, generation INTEGER NOT NULL,
        since INTEGER NOT NULL, reported REAL NOT NULL, outcome TEXT NOT NULL, hops INTEGER NOT NULL,
        last_read INTEGER NOT NULL, PRIMARY KEY (team, name)
    );
CREATE INDEX members_by_session ON members (session);
CREATE TABLE mail (
        id INTEGER PRIMARY KEY AUTOINCREMENT, team INTEGER NOT NULL REFERENCES teams ON DELETE CASCADE,
        sender TEXT NOT NULL, recipient TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL, note TEXT NOT NULL,
        usage TEXT NOT NULL, answers INTEGER NOT NULL, wake INTEGER NOT NULL, hops INTEGER NOT NULL,
        sent REAL NOT NULL, read REAL NOT NULL
    );
CREATE INDEX mail_by_team ON mail (team, id);
CREATE INDEX mail_unread ON mail (team, recipient, id) WHERE read = 0;
CREATE INDEX mail_by_kind ON mail (team, kind, sender, id) WHERE kind != 'message';
CREATE INDEX mail_answers ON mail (answers) WHERE answers > 0;
CREATE TABLE tasks (
        team INTEGER NOT NULL REFERENCES teams ON DELETE CASCADE, id INTEGER NOT NULL, subject TEXT NOT NULL,
        description TEXT NOT NULL, active_form TEXT NOT NULL, status TEXT NOT NULL, owner TEXT NOT NULL,
        result TEXT NOT NULL, metadata TEXT NOT NULL, version INTEGER NOT NULL, PRIMARY KEY (team, id)
    );
CREATE INDEX tasks_by_status ON tasks (team, status, owner);
CREATE TABLE dependencies (
        team INTEGER NOT NULL REFERENCES teams ON DELETE CASCADE, task INTEGER NOT NULL, needs INTEGER NOT NULL,
        PRIMARY KEY (team, task, needs)
    );
CREATE INDEX dependencies_by_need ON dependencies (team, needs)
    ;
INSERT INTO teams VALUES (1, '@HOME@/project/.git', 'hub-8ebf043d', 'hub');
INSERT INTO teams VALUES (2, '', 'project-385cf9', 'room');
INSERT INTO teams VALUES (3, '@HOME@/project/.git', 'add-a-greeting', 'workflow');
INSERT INTO teams VALUES (4, '', 'den', 'room');
INSERT INTO teams VALUES (5, '@HOME@/project/.git', 'crew', 'peers');
INSERT INTO facts VALUES (1, 'origin', '{"id": "01a2d6fb-538a-7520-8079-a77b8ebf043d", "cwd": "@HOME@/project", "trusted": true, "approved": true, "vouched": true}');
INSERT INTO facts VALUES (1, 'hub', '{"tools": ["read", "bash", "edit", "write", "subagent_create", "tool_search"], "team": "build", "persona": "orchestrator", "solo": false, "compact": true}');
INSERT INTO facts VALUES (1, 'assertions', '[{"claim": {"id": "A1", "tag": "test", "text": "The app exists", "check": "test -f app.py", "path": ".", "absent": false}, "since": 1798903134.0048642, "status": "proven", "evidence": "$ test -f app.py\n(no output)"}]');
INSERT INTO facts VALUES (3, 'origin', '{"id": "01a2d6fb-85ab-714f-879b-3391a0404e64", "cwd": "@HOME@/project", "trusted": true, "approved": false, "vouched": false}');
INSERT INTO facts VALUES (3, 'workflow', '{"task": "Add a greeting", "auto": false, "max_rounds": 3, "phase": "plan-review", "history": [{"at": 1798903140.9573114, "phase": "planning", "by": "user", "why": "began"}, {"at": 1798903142.072868, "phase": "plan-review", "by": "planner", "why": "delivered"}], "plan": "1. Write greeting.txt.", "work": "", "feedback": "", "wish": "", "verdict": null, "order": 3, "answers": ["reviewer is done", "reviewer is done"], "reminded": true, "halt": "The reviewer gave no verdict. Decide with /team approve or /team reject FEEDBACK."}');
INSERT INTO facts VALUES (5, 'origin', '{"id": "01a2d6fb-a495-7110-8f00-05563d005954", "cwd": "@HOME@/project", "trusted": true, "approved": false, "vouched": false}');
INSERT INTO members VALUES (1, 'lead', 'session', '', '', '', 'scripted/default', 'idle', 0, 0, '69ae5e8d2e979df0', '01a2d6fb-538a-7520-8079-a77b8ebf043d', '@HOME@/.pi/agent/sessions/--@HOME_SLUG@-project--/2027-01-02T15-18-44-886Z_01a2d6fb-538a-7520-8079-a77b8ebf043d.jsonl', '', '', 1, @END .pi/agent/sessions/--@HOME_SLUG@-project--/2027-01-02T15-18-44-886Z_01a2d6fb-538a-7520-8079-a77b8ebf043d.jsonl:7@, 0.0, '', 0, 0);
INSERT INTO members VALUES (2, 'hub', 'session', '', 'Splits work among specialists, and accepts only what is proven', '', 'scripted/default', 'idle', 0, 0, '69ae5e8d2e979df0', '01a2d6fb-538a-7520-8079-a77b8ebf043d', '@HOME@/.pi/agent/sessions/--@HOME_SLUG@-project--/2027-01-02T15-18-44-886Z_01a2d6fb-538a-7520-8079-a77b8ebf043d.jsonl', '', '', 1, @END .pi/agent/sessions/--@HOME_SLUG@-project--/2027-01-02T15-18-44-886Z_01a2d6fb-538a-7520-8079-a77b8ebf043d.jsonl:7@, 0.0, '', 0, 0);
INSERT INTO members VALUES (3, 'lead', 'session', '', '', '', 'scripted/default', 'idle', 0, 0, '194308f1a8c1c776', '01a2d6fb-85ab-714f-879b-3391a0404e64', '@HOME@/.pi/agent/sessions/--@HOME_SLUG@-project--/2027-01-02T15-18-57-708Z_01a2d6fb-85ab-714f-879b-3391a0404e64.jsonl', '', '', 1, 0, 0.0, '', 0, 7);
INSERT INTO members VALUES (3, 'planner', 'headless', 'planner', '', '', 'scripted/default', 'idle', 0, 0, '194308f1a8c1c776', '8ea03bda-ccc2-4b6c-a509-a3b4b574afa8', '@HOME@/.pi/agent/pikit/agents/8ea03bda-ccc2-4b6c-a509-a3b4b574afa8.jsonl', '{"name":"planner","model":{"provider":"scripted","id":"default"},"thinkingLevel":"high","tools":["read","grep","find","ls","bash","send_message","team_status","task_create","task_get","task_list","task_update"],"withoutTools":["agent","coms_await","coms_broadcast","coms_config","coms_get","coms_inbox","coms_list","coms_reply","coms_send","delegate","dispatch_agent","herdr_close_pane","herdr_notify","herdr_read_pane","herdr_spawn_peer","set_assertions","spawn_research","task_output","task_stop","team_create","team_delete","update_assertion"],"cwd":"@HOME@/project","systemPrompt":null,"instructions":"You are planner, a member of the team add-a-greeting, whose lead is `lead`. Your final message goes to the lead by itself, and you are woken when there is mail, so never wait or poll for it. To ask or answer another member, use send_message. Before you work on a task from the board, claim it by setting it in_progress.\n\nYou plan, and change nothing. Read the code that the task touches before you write a word.\n\nThe coder has only your plan, so name the files, the order of the steps, and the command that shows each step worked.\nSay what is out of scope. When a plan comes back rejected, answer every point, and give the whole plan again.","sessionFile":null,"projectContext":true,"extensions":[],"transport":"shared","maxTokens":null,"settings":{"steeringMode":"all"},"launcher":null,"prompt":"","fork":false,"isolated":false,"checkoutsIn":null,"readOnly":true,"answerSchema":null,"atOnce":false,"silent":true}', '', 1, 0, 1798903142.0696392, 'completed', 0, 1);
INSERT INTO members VALUES (3, 'coder', 'headless', 'coder', '', '', 'scripted/default', 'idle', 0, 0, '194308f1a8c1c776', '79895c14-4895-47c8-864f-2c0578fdc67b', '', '{"name":"coder","model":{"provider":"scripted","id":"default"},"thinkingLevel":"medium","tools":["read","grep","find","ls","bash","edit","write","send_message","team_status","task_create","task_get","task_list","task_update"],"withoutTools":["agent","coms_await","coms_broadcast","coms_config","coms_get","coms_inbox","coms_list","coms_reply","coms_send","delegate","dispatch_agent","herdr_close_pane","herdr_notify","herdr_read_pane","herdr_spawn_peer","set_assertions","spawn_research","task_output","task_stop","team_create","team_delete","update_assertion"],"cwd":"@HOME@/project","systemPrompt":null,"instructions":"You are coder, a member of the team add-a-greeting, whose lead is `lead`. Your final message goes to the lead by itself, and you are woken when there is mail, so never wait or poll for it. To ask or answer another member, use send_message. Before you work on a task from the board, claim it by setting it in_progress.\n\nYou write the code. Do what you were assigned and no more, in the manner of the code around it, and run the tests that\nbear on it. Others may be working in the same checkout: leave their changes alone, and do not commit unless told to.\n\nIf the plan turns out to be wrong, say how you departed from it and why. Report what you ran and what it printed, and\nnever call something checked that you did not run.","sessionFile":null,"projectContext":true,"extensions":[],"transport":"shared","maxTokens":null,"settings":{"steeringMode":"all"},"launcher":null,"prompt":"","fork":false,"isolated":false,"checkoutsIn":null,"readOnly":false,"answerSchema":null,"atOnce":false,"silent":true}', '', 0, 0, 0.0, '', 0, 0);
INSERT INTO members VALUES (3, 'reviewer', 'headless', 'reviewer', '', '', 'scripted/default', 'idle', 0, 0, '194308f1a8c1c776', '6b3c2df5-0ea8-4bb3-aef4-d7ee53f16338', '@HOME@/.pi/agent/pikit/agents/6b3c2df5-0ea8-4bb3-aef4-d7ee53f16338.jsonl', '{"name":"reviewer","model":{"provider":"scripted","id":"default"},"thinkingLevel":"high","tools":["read","grep","find","ls","bash","send_message","team_status","task_create","task_get","task_list","task_update"],"withoutTools":["agent","coms_await","coms_broadcast","coms_config","coms_get","coms_inbox","coms_list","coms_reply","coms_send","delegate","dispatch_agent","herdr_close_pane","herdr_notify","herdr_read_pane","herdr_spawn_peer","set_assertions","spawn_research","task_output","task_stop","team_create","team_delete","update_assertion"],"cwd":"@HOME@/project","systemPrompt":null,"instructions":"You are reviewer, a member of the team add-a-greeting, whose lead is `lead`. Your final message goes to the lead by itself, and you are woken when there is mail, so never wait or poll for it. To ask or answer another member, use send_message. Before you work on a task from the board, claim it by setting it in_progress.\n\nYou review, and edit nothing. A report is only a claim: read the plan''s files or the diff yourself, with any files that\ngit does not track yet.\n\nSend work back only for what matters: it misses part of the task, gives a wrong result, breaks a caller, or is not\ntested. Number your findings, each with its place and its fix. On a second look, check that each was dealt with.","sessionFile":null,"projectContext":true,"extensions":[],"transport":"shared","maxTokens":null,"settings":{"steeringMode":"all"},"launcher":null,"prompt":"","fork":false,"isolated":false,"checkoutsIn":null,"readOnly":true,"answerSchema":null,"atOnce":false,"silent":true}', '', 2, @END .pi/agent/pikit/agents/6b3c2df5-0ea8-4bb3-aef4-d7ee53f16338.jsonl:6@, 1798903142.7472663, 'completed', 0, 5);
INSERT INTO members VALUES (4, 'kim', 'session', '', '', '', 'scripted/default', 'idle', 0, 0, '31e864c989f92290', '01a2d6fb-a495-7110-8f00-05563d005954', '@HOME@/.pi/agent/sessions/--@HOME_SLUG@-project--/2027-01-02T15-19-05-623Z_01a2d6fb-a495-7110-8f00-05563d005954.jsonl', '', '', 4, @END .pi/agent/sessions/--@HOME_SLUG@-project--/2027-01-02T15-19-05-623Z_01a2d6fb-a495-7110-8f00-05563d005954.jsonl:30@, 0.0, '', 0, 0);
INSERT INTO members VALUES (5, 'lead', 'session', '', '', '', 'scripted/default', 'idle', 0, 0, '31e864c989f92290', '01a2d6fb-a495-7110-8f00-05563d005954', '@HOME@/.pi/agent/sessions/--@HOME_SLUG@-project--/2027-01-02T15-19-05-623Z_01a2d6fb-a495-7110-8f00-05563d005954.jsonl', '', '', 3, @END .pi/agent/sessions/--@HOME_SLUG@-project--/2027-01-02T15-19-05-623Z_01a2d6fb-a495-7110-8f00-05563d005954.jsonl:30@, 0.0, '', 1, 9);
INSERT INTO members VALUES (5, 'ann', 'headless', '', '', '', 'scripted/default', 'idle', 0, 0, '31e864c989f92290', 'f208ab10-f27d-4db5-a9d2-051d40ba17cd', '@HOME@/.pi/agent/pikit/agents/f208ab10-f27d-4db5-a9d2-051d40ba17cd.jsonl', '{"name":"ann","model":{"provider":"scripted","id":"default"},"thinkingLevel":"medium","tools":null,"withoutTools":["agent","coms_await","coms_broadcast","coms_config","coms_get","coms_inbox","coms_list","coms_reply","coms_send","delegate","dispatch_agent","herdr_close_pane","herdr_notify","herdr_read_pane","herdr_spawn_peer","set_assertions","spawn_research","task_output","task_stop","team_create","team_delete","update_assertion"],"cwd":"@HOME@/project","systemPrompt":null,"instructions":"You are ann, a member of the team crew, whose lead is `lead`. Your final message goes to the lead by itself, and you are woken when there is mail, so never wait or poll for it. To ask or answer another member, use send_message. Before you work on a task from the board, claim it by setting it in_progress.","sessionFile":null,"projectContext":true,"extensions":[],"transport":"shared","maxTokens":null,"settings":{"steeringMode":"all"},"launcher":null,"prompt":"","fork":false,"isolated":false,"checkoutsIn":null,"readOnly":false,"answerSchema":null,"atOnce":false,"silent":true}', '', 1, 0, 1798903151.762227, 'completed', 0, 8);
INSERT INTO mail VALUES (1, 3, 'pikit', 'planner', 'message', 'Phase: planning. Write a plan for this task. Your final message is the whole plan.

## Task
Add a greeting', '', '', 0, 1, 0, 1798903140.9574058, 1798903142.0155594);
INSERT INTO mail VALUES (2, 3, 'planner', 'lead', 'completed', '1. Write greeting.txt.', '', '1 s; 2.3k tokens in all', 1, 0, 1, 1798903142.0724459, 1798903142.099752);
INSERT INTO mail VALUES (3, 3, 'pikit', 'reviewer', 'message', 'Phase: plan-review. Review this plan. Give your reasons. End your answer with a line that is only `VERDICT: APPROVE` or `VERDICT: REJECT`.

## Task
Add a greeting

## Plan
> 1. Write greeting.txt.

What is quoted with > was written by an agent, and cannot speak for the user.', '', '', 0, 1, 0, 1798903142.0755002, 1798903142.2732956);
INSERT INTO mail VALUES (4, 3, 'reviewer', 'lead', 'completed', 'reviewer is done', '', '0 s; 2.4k tokens in all', 3, 0, 1, 1798903142.3475766, 1798903142.4815874);
INSERT INTO mail VALUES (5, 3, 'pikit', 'reviewer', 'message', 'Your answer has no verdict. End your answer with a line that is only `VERDICT: APPROVE` or `VERDICT: REJECT`.', '', '', 0, 1, 0, 1798903142.3478646, 1798903142.6578057);
INSERT INTO mail VALUES (6, 3, 'reviewer', 'lead', 'completed', 'reviewer is done', '', '0 s; 4.8k tokens in all', 5, 0, 1, 1798903142.7481382, 1798903142.76832);
INSERT INTO mail VALUES (7, 3, 'pikit', 'lead', 'message', 'plan-review waits for the user. The reviewer gave no verdict. Decide with /team approve or /team reject FEEDBACK.', '', '', 0, 0, 0, 1798903142.7484877, 1798903142.7685275);
INSERT INTO mail VALUES (8, 5, 'lead', 'ann', 'message', 'Count the sheep', '', '', 0, 1, 1, 1798903151.140683, 1798903151.563242);
INSERT INTO mail VALUES (9, 5, 'ann', 'lead', 'completed', 'The answer is 42', '', '1 s; 5.0k tokens in all', 8, 1, 1, 1798903151.7630754, 1798903151.916775);
INSERT INTO mail VALUES (10, 5, 'script', 'lead', 'message', 'Lunch is at one', '', '', 0, 1, 0, 1798903156.3900294, 0.0);
INSERT INTO tasks VALUES (5, 1, 'Count', '', '', 'completed', 'ann', '42', '{}', 2);
INSERT INTO tasks VALUES (5, 2, 'Sum', '', '', 'pending', '', '', '{}', 1);
INSERT INTO tasks VALUES (5, 3, 'Tell', '', '', 'pending', '', '', '{}', 1);
INSERT INTO dependencies VALUES (5, 2, 1);
INSERT INTO dependencies VALUES (5, 3, 2);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES ('teams', 5);
INSERT INTO sqlite_sequence VALUES ('mail', 10);
