export const checkpoints = `
CREATE TABLE checkpoints (
  id TEXT PRIMARY KEY,
  -- Baton's id. No foreign key: a received session has checkpoints before it is installed.
  session TEXT NOT NULL,
  native_id TEXT NOT NULL,
  agent TEXT NOT NULL,
  sequence INTEGER NOT NULL,
  taken_at INTEGER NOT NULL,
  reason TEXT NOT NULL,
  title TEXT,
  cwd TEXT NOT NULL,
  project TEXT NOT NULL,
  -- The machine that it came from; null if it was taken here.
  origin TEXT,
  instance TEXT,
  pinned INTEGER NOT NULL DEFAULT 0,
  bytes INTEGER NOT NULL,
  bytes_written INTEGER NOT NULL,
  changed_files INTEGER NOT NULL,
  unpushed INTEGER NOT NULL,
  -- The chunks of its manifest, as JSON.
  manifest TEXT NOT NULL
) STRICT;
CREATE INDEX checkpoints_by_session ON checkpoints (session, sequence);
CREATE INDEX checkpoints_by_native_id ON checkpoints (native_id);
CREATE INDEX checkpoints_by_instance ON checkpoints (instance);
CREATE INDEX checkpoints_by_time ON checkpoints (taken_at);

-- Chunks that something other than a checkpoint needs, such as an undo.
CREATE TABLE kept_chunks (owner TEXT PRIMARY KEY, session TEXT NOT NULL, hashes TEXT NOT NULL) STRICT;

-- When checkpoints were last thinned, the bytes that this left, and the bytes added since.
CREATE TABLE checkpoint_tidying (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  at INTEGER NOT NULL,
  used INTEGER NOT NULL,
  added INTEGER NOT NULL
) STRICT;
INSERT INTO checkpoint_tidying VALUES (1, 0, 0, 0);
CREATE TRIGGER count_checkpoint AFTER INSERT ON checkpoints BEGIN
  UPDATE checkpoint_tidying SET added = added + NEW.bytes_written;
END;

-- The state in which each session was last found, whether or not that gave a checkpoint.
CREATE TABLE checkpoint_looks (native_id TEXT PRIMARY KEY, at INTEGER NOT NULL, state TEXT NOT NULL) STRICT;

CREATE TABLE work_undos (id TEXT PRIMARY KEY, session TEXT NOT NULL, at INTEGER NOT NULL, record TEXT NOT NULL) STRICT;

-- The uncommitted files that arrived with a session: its checkpoints' \`supersedes\`.
CREATE TABLE received_work (session TEXT PRIMARY KEY, files TEXT NOT NULL) STRICT;

CREATE TABLE restores (
  id TEXT PRIMARY KEY,
  checkpoint TEXT NOT NULL,
  session TEXT NOT NULL,
  at INTEGER NOT NULL,
  -- The install that brought the transcript back, if one did.
  install TEXT
) STRICT;

-- Sessions that arrived before the person said whether those belong in the sidebar.
CREATE TABLE sidebar_waiting (native_id TEXT PRIMARY KEY) STRICT;

-- What each register or unregister wrote or removed, as JSON.
CREATE TABLE sidebar_changes (id INTEGER PRIMARY KEY AUTOINCREMENT, at INTEGER NOT NULL, records TEXT NOT NULL) STRICT;
`
