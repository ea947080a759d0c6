// `session` is Baton's id, without a reference: an ancestor's session may never have been on this machine.
export const handoffs = `
CREATE TABLE handoffs (
  session TEXT NOT NULL,
  revision INTEGER NOT NULL,
  digest TEXT NOT NULL,
  document TEXT NOT NULL,
  author TEXT NOT NULL CHECK (author IN ('agent', 'person', 'record')),
  committed_at INTEGER NOT NULL,
  moment TEXT NOT NULL,
  PRIMARY KEY (session, revision)
) STRICT;

CREATE TRIGGER handoffs_are_immutable BEFORE UPDATE ON handoffs
BEGIN SELECT RAISE(ABORT, 'A committed handoff cannot be changed.'); END;

CREATE TABLE handoff_decisions (
  session TEXT NOT NULL,
  id TEXT NOT NULL,
  kind TEXT NOT NULL CHECK (kind IN ('original', 'current', 'decline', 'pin', 'unpin')),
  text TEXT NOT NULL,
  own_words INTEGER NOT NULL,
  decided_at INTEGER NOT NULL,
  PRIMARY KEY (session, id)
) STRICT;
`
