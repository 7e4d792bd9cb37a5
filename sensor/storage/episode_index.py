"""Tables by which a question about an episode costs the same however long it has lasted. Triggers keep them true.

`moments` has a row for each `labeled` event, with an empty name and value, and one for each tag that filters go by.
One that has any phrase withheld also gets the row ('withheld', '').
`tallies` counts those of each episode, and under the episode '' those of all. `episodes` has each one's whole span.
"""

TABLES = """
    CREATE TABLE moments (
        seq INTEGER NOT NULL REFERENCES events ON DELETE CASCADE, name TEXT NOT NULL, value TEXT NOT NULL,
        episode TEXT NOT NULL, start REAL NOT NULL, end REAL NOT NULL, PRIMARY KEY (seq, name, value)
    ) WITHOUT ROWID;
    CREATE INDEX moments_by_episode ON moments (episode, name, value, end);
    CREATE TABLE tallies (
        episode TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, count INTEGER NOT NULL,
        PRIMARY KEY (episode, name, value)
    ) WITHOUT ROWID;
    CREATE TABLE episodes (
        episode TEXT PRIMARY KEY, camera TEXT NOT NULL, start REAL NOT NULL, end REAL NOT NULL
    ) WITHOUT ROWID;
    CREATE INDEX episodes_by_end ON episodes (end, start, camera);
    CREATE INDEX episodes_by_camera ON episodes (camera, end, start);

    CREATE TRIGGER proposal_named AFTER INSERT ON spans WHEN new.type = 'labeled' BEGIN
        INSERT INTO moments SELECT seq, '', '', episode, new.start, new.end FROM events WHERE seq = new.seq;
        INSERT INTO episodes SELECT episode, camera, new.start, new.end FROM events WHERE seq = new.seq
            ON CONFLICT DO UPDATE SET start = min(start, new.start), end = max(end, new.end);
    END;
    CREATE TRIGGER proposal_tagged AFTER INSERT ON tags WHEN new.name IN ('action', 'withheld', 'kind', 'zone') BEGIN
        INSERT INTO moments SELECT seq, new.name, new.value, episode, start, end FROM moments
            WHERE seq = new.seq AND name = '';
        INSERT OR IGNORE INTO moments SELECT seq, name, '', episode, start, end FROM moments
            WHERE seq = new.seq AND name = 'withheld';
    END;
    CREATE TRIGGER moment_added AFTER INSERT ON moments BEGIN
        INSERT INTO tallies VALUES (new.episode, new.name, new.value, 1), ('', new.name, new.value, 1)
            ON CONFLICT DO UPDATE SET count = count + 1;
    END;
    CREATE TRIGGER moment_expired AFTER DELETE ON moments BEGIN
        UPDATE tallies SET count = count - 1
            WHERE episode IN (old.episode, '') AND name = old.name AND value = old.value;
        DELETE FROM tallies WHERE episode IN (old.episode, '') AND name = old.name AND value = old.value AND count = 0;
        DELETE FROM episodes WHERE episode = old.episode
            AND NOT EXISTS (SELECT 1 FROM tallies WHERE episode = old.episode);
    END;
"""

FORMAT_1_VIEWS = """
    CREATE TEMP VIEW moments AS
        SELECT seq, name, iif(name = '', '', action) AS value, episode, edge(body, 0) AS start, edge(body, 1) AS end
        FROM events CROSS JOIN (SELECT '' AS name UNION SELECT 'action') WHERE +type = 'labeled' AND value IS NOT NULL;
    CREATE TEMP VIEW tallies AS
        SELECT episode, name, value, count(*) AS count FROM moments GROUP BY 1, 2, 3;
    CREATE TEMP VIEW episodes AS
        SELECT episode, camera, min(edge(body, 0)) AS start, max(edge(body, 1)) AS end FROM events
        WHERE type = 'labeled' GROUP BY episode;
"""
