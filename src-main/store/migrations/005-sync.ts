export const sync = `
-- One row, made when this machine first needs a key.
CREATE TABLE sync_state (
  secret TEXT NOT NULL,
  code TEXT NOT NULL,
  from_variable INTEGER NOT NULL,
  outbox TEXT NOT NULL,
  -- The store, as JSON; null while sync is off.
  target TEXT,
  one_winner INTEGER NOT NULL DEFAULT 0,
  -- The age identity that the outbox's objects are sealed to.
  key TEXT,
  -- Of the last head that this machine tried to write.
  serial INTEGER NOT NULL DEFAULT 0,
  sent_at INTEGER,
  -- How far this machine's clock is ahead of the store's.
  skew INTEGER NOT NULL DEFAULT 0,
  -- Counts of reasons, so that one which arises during the work is not cleared with the others.
  head_due INTEGER NOT NULL DEFAULT 0,
  sweep_due INTEGER NOT NULL DEFAULT 0,
  install_due INTEGER NOT NULL DEFAULT 0,
  swept_at INTEGER NOT NULL DEFAULT 0,
  failure TEXT
) STRICT;

CREATE TABLE sync_devices (
  code TEXT PRIMARY KEY,
  -- What the person calls it, and what it calls itself.
  label TEXT,
  name TEXT,
  teammate INTEGER NOT NULL,
  seen_at INTEGER
) STRICT;

CREATE TABLE sync_projects (project TEXT PRIMARY KEY, install INTEGER NOT NULL) STRICT;

-- Sessions with a checkpoint that sync has not looked at, so that a poll never reads the list of checkpoints.
CREATE TABLE sync_changed (session TEXT PRIMARY KEY) STRICT;
CREATE TRIGGER sync_notices_checkpoint AFTER INSERT ON checkpoints
WHEN NEW.origin IS NULL AND EXISTS (SELECT 1 FROM sync_state WHERE target IS NOT NULL)
BEGIN INSERT OR IGNORE INTO sync_changed VALUES (NEW.session); END;

-- What this machine offers. Until it has first been sent, expires_at is null.
CREATE TABLE sync_sent (
  position INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  session TEXT NOT NULL,
  offer TEXT NOT NULL,
  uploaded INTEGER NOT NULL DEFAULT 0,
  expires_at INTEGER,
  acknowledged INTEGER NOT NULL DEFAULT 0,
  failure TEXT
) STRICT;
CREATE INDEX sync_sent_by_session ON sync_sent (session, position);
CREATE INDEX sync_sent_queue ON sync_sent (position) WHERE uploaded = 0;
CREATE INDEX sync_sent_by_expiry ON sync_sent (expires_at);

-- The objects of this machine's outbox that are known to be in the store.
CREATE TABLE sync_objects (name TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- Each file among the heads, and what came of reading it.
CREATE TABLE sync_heads (name TEXT PRIMARY KEY, version TEXT NOT NULL, verdict TEXT NOT NULL, device TEXT) STRICT;

-- Other outboxes. A row stays for good, so that an old head cannot be replayed.
CREATE TABLE sync_outboxes (
  outbox TEXT PRIMARY KEY,
  device TEXT NOT NULL,
  name TEXT NOT NULL,
  serial INTEGER NOT NULL,
  key TEXT NOT NULL,
  seen_at INTEGER NOT NULL,
  -- How far its clock is known to be ahead of the store's (in a folder, of this machine's), and how late its head came.
  skew INTEGER NOT NULL,
  lag INTEGER NOT NULL,
  expires_at INTEGER
) STRICT;

-- What they offer.
CREATE TABLE sync_offers (
  outbox TEXT NOT NULL,
  page TEXT NOT NULL,
  id TEXT NOT NULL,
  session TEXT NOT NULL,
  turn INTEGER NOT NULL,
  sequence INTEGER NOT NULL,
  addressee TEXT,
  expires_at INTEGER NOT NULL,
  offer TEXT NOT NULL,
  PRIMARY KEY (outbox, id)
) STRICT;
CREATE INDEX sync_offers_by_session ON sync_offers (session, turn, sequence);
CREATE INDEX sync_offers_by_page ON sync_offers (outbox, page);

-- Objects that were found damaged, which their sender is asked to write again.
CREATE TABLE sync_wants (name TEXT PRIMARY KEY, at INTEGER NOT NULL) STRICT;

-- Why a session could not be installed automatically.
CREATE TABLE sync_stalls (session TEXT PRIMARY KEY, id TEXT NOT NULL, reason TEXT NOT NULL, retry_at INTEGER) STRICT;

CREATE TABLE sync_takes (
  session TEXT NOT NULL,
  turn INTEGER NOT NULL,
  outbox TEXT NOT NULL,
  name TEXT NOT NULL,
  -- won: this machine's, until the session is installed. lost: someone has it, but has not said so in a head.
  state TEXT NOT NULL CHECK (state IN ('won', 'ours', 'lost', 'theirs')),
  at INTEGER NOT NULL,
  -- For ours: the session's last sequence and the size of its transcript once it was installed.
  sequence INTEGER,
  bytes INTEGER,
  -- The checkpoint whose uncommitted work an automatic install left for the person.
  work TEXT,
  PRIMARY KEY (session, turn, outbox)
) STRICT;
`
