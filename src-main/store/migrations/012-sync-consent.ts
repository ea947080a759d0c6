export const syncConsent = `
-- The age identity of each of this machine's outboxes. The addressee is a device's code, or empty for the outbox that all
-- the person's own devices read. The next round replaces a null key.
CREATE TABLE sync_keys (addressee TEXT PRIMARY KEY, key TEXT) STRICT;

-- There was one key, and every paired device knew it. It stays only where all of them may read all that it seals.
INSERT INTO sync_keys SELECT '', key FROM sync_state
WHERE NOT EXISTS (SELECT 1 FROM sync_devices WHERE teammate)
  AND NOT EXISTS (SELECT 1 FROM sync_sent WHERE offer ->> 'to' IS NOT NULL);
ALTER TABLE sync_state DROP COLUMN key;
UPDATE sync_state SET head_due = head_due + 1, sweep_due = sweep_due + 1;
DELETE FROM sync_offers WHERE addressee != (SELECT code FROM sync_state);

-- The sessions that went to or came from a device by name. A teammate has a say in no others.
CREATE TABLE sync_shared (session TEXT NOT NULL, device TEXT NOT NULL, PRIMARY KEY (session, device)) STRICT;
INSERT INTO sync_shared
SELECT session, offer ->> 'to' FROM sync_sent WHERE offer ->> 'to' IS NOT NULL
UNION SELECT session, device FROM sync_takes JOIN sync_outboxes USING (outbox)
UNION SELECT session, device FROM sync_offers JOIN sync_outboxes USING (outbox)
  WHERE session IN (SELECT session FROM sync_takes WHERE state = 'ours');

-- One checkpoint may now be offered in several outboxes. It is published once a head in the store has named it.
CREATE TABLE sync_sent_next (
  position INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL,
  session TEXT NOT NULL,
  offer TEXT NOT NULL,
  addressee TEXT AS (offer ->> 'to'),
  uploaded INTEGER NOT NULL DEFAULT 0,
  published INTEGER NOT NULL DEFAULT 0,
  expires_at INTEGER,
  acknowledged INTEGER NOT NULL DEFAULT 0,
  failure TEXT
) STRICT;
-- Later turns used to follow a push by themselves. Those that nobody asked for are not offered again.
INSERT INTO sync_sent_next (position, id, session, offer, uploaded, published, expires_at, acknowledged, failure)
SELECT position, id, session, offer, uploaded, expires_at IS NOT NULL, expires_at, acknowledged, failure FROM sync_sent
WHERE offer ->> 'to' IS NULL OR (offer ->> 'handedOver' AND NOT EXISTS
  (SELECT 1 FROM checkpoints WHERE id = sync_sent.id AND reason IN ('end', 'killed')));
DROP TABLE sync_sent;
ALTER TABLE sync_sent_next RENAME TO sync_sent;
CREATE INDEX sync_sent_by_session ON sync_sent (session, position);
CREATE INDEX sync_sent_queue ON sync_sent (position) WHERE uploaded = 0;
CREATE INDEX sync_sent_by_expiry ON sync_sent (expires_at);
CREATE INDEX sync_sent_addressed ON sync_sent (addressee) WHERE addressee IS NOT NULL;
DELETE FROM kept_chunks WHERE owner = 'sync:' || session AND session NOT IN (SELECT session FROM sync_sent);
UPDATE kept_chunks SET owner = owner || coalesce(':' ||
  (SELECT addressee FROM sync_sent WHERE session = kept_chunks.session ORDER BY position DESC LIMIT 1), '')
WHERE owner = 'sync:' || session;

-- The checkouts that were turned on, each with the repository that it held then.
CREATE TABLE sync_checkouts (
  folder TEXT PRIMARY KEY,
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  remote TEXT,
  root_commit TEXT,
  install INTEGER NOT NULL
) STRICT;
INSERT INTO sync_checkouts
SELECT folder, id, name, remote, root_commit, install FROM sync_projects JOIN projects ON id = project;
DROP TABLE sync_projects;
CREATE TRIGGER sync_follows_project AFTER UPDATE OF folder ON projects
BEGIN UPDATE OR IGNORE sync_checkouts SET folder = NEW.folder WHERE folder = OLD.folder; END;
`
