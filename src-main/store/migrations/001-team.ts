export const team = `
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

CREATE TABLE first_launch (at INTEGER NOT NULL) STRICT;
INSERT INTO first_launch VALUES (CAST(unixepoch('subsec') * 1000 AS INTEGER));

CREATE TABLE projects (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  folder TEXT NOT NULL UNIQUE,
  remote TEXT,
  root_commit TEXT
) STRICT;

CREATE TABLE sessions (
  id TEXT PRIMARY KEY,
  agent TEXT NOT NULL,
  native_id TEXT NOT NULL,
  file TEXT,
  cwd TEXT NOT NULL,
  config_folder TEXT,
  pid INTEGER,
  pid_start TEXT,
  ended_at INTEGER,
  handoff_request TEXT CHECK (handoff_request IN ('due', 'made'))
) STRICT;
CREATE INDEX sessions_by_process ON sessions (pid);

CREATE TABLE aliases (alias TEXT PRIMARY KEY, session TEXT NOT NULL REFERENCES sessions) STRICT;

CREATE TABLE members (
  project TEXT NOT NULL REFERENCES projects,
  name TEXT NOT NULL,
  lead TEXT NOT NULL REFERENCES instances DEFERRABLE INITIALLY DEFERRED,
  PRIMARY KEY (project, name)
) STRICT;
CREATE INDEX members_by_lead ON members (lead);

CREATE TABLE instances (
  id TEXT PRIMARY KEY,
  project TEXT NOT NULL,
  member TEXT NOT NULL,
  agent TEXT NOT NULL,
  session TEXT REFERENCES sessions,
  cwd TEXT NOT NULL,
  worktree TEXT NOT NULL,
  state TEXT NOT NULL CHECK (state IN ('starting', 'awake', 'resting', 'replaced')),
  successor TEXT REFERENCES instances,
  elsewhere TEXT,
  fenced INTEGER NOT NULL DEFAULT 0,
  joined_at INTEGER NOT NULL,
  seen_at INTEGER NOT NULL,
  FOREIGN KEY (project, member) REFERENCES members
) STRICT;
CREATE INDEX instances_by_session ON instances (session);

CREATE TABLE claims (
  project TEXT NOT NULL REFERENCES projects,
  worktree TEXT NOT NULL,
  target TEXT NOT NULL,
  pattern TEXT NOT NULL,
  base TEXT NOT NULL,
  holder TEXT NOT NULL REFERENCES instances,
  came_from TEXT,
  claimed_at INTEGER NOT NULL,
  PRIMARY KEY (project, worktree, target)
) STRICT;
CREATE INDEX claims_by_base ON claims (base);
CREATE INDEX claims_by_holder ON claims (holder);

CREATE TABLE notes (
  id TEXT PRIMARY KEY,
  holder TEXT NOT NULL REFERENCES instances,
  author TEXT NOT NULL,
  file TEXT,
  text TEXT NOT NULL,
  written_at INTEGER NOT NULL
) STRICT;
CREATE INDEX notes_by_holder ON notes (holder);

CREATE TABLE messages (
  id TEXT PRIMARY KEY,
  holder TEXT NOT NULL REFERENCES instances,
  addressee TEXT NOT NULL,
  sender TEXT NOT NULL,
  text TEXT NOT NULL,
  sent_at INTEGER NOT NULL,
  shown_to TEXT,
  acknowledged_at INTEGER
) STRICT;
CREATE INDEX messages_by_holder ON messages (holder, acknowledged_at);

CREATE TABLE reliefs (
  id TEXT PRIMARY KEY,
  predecessor TEXT NOT NULL REFERENCES instances,
  successor TEXT REFERENCES instances,
  state TEXT NOT NULL CHECK (state IN ('requested', 'approved', 'rejected', 'withdrawn', 'undone')),
  cause TEXT NOT NULL,
  occasion TEXT,
  detail TEXT,
  reasons TEXT NOT NULL,
  requested_by TEXT NOT NULL,
  requested_at INTEGER NOT NULL,
  resets_at INTEGER,
  snoozed_until INTEGER,
  arrival TEXT,
  shown TEXT,
  when_idle TEXT,
  decided_at INTEGER,
  sequence INTEGER UNIQUE,
  route TEXT,
  ancestors TEXT,
  moved TEXT,
  token TEXT UNIQUE,
  packet TEXT,
  packet_due INTEGER NOT NULL DEFAULT 0,
  launch TEXT,
  launched_at INTEGER,
  acknowledged_at INTEGER
) STRICT;
CREATE UNIQUE INDEX one_open_request ON reliefs (predecessor) WHERE state = 'requested';
CREATE INDEX reliefs_by_predecessor ON reliefs (predecessor);
CREATE INDEX reliefs_by_successor ON reliefs (successor);

CREATE TABLE history (
  at INTEGER NOT NULL,
  instance TEXT NOT NULL REFERENCES instances,
  event TEXT NOT NULL,
  target TEXT,
  came_from TEXT,
  relief TEXT REFERENCES reliefs
) STRICT;
CREATE INDEX history_by_instance ON history (instance);
`
