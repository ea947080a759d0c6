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
`
