export const imports = `
CREATE TABLE imports (
  id TEXT PRIMARY KEY,
  checkpoint TEXT NOT NULL,
  -- Baton's id of the session as it arrived, and here. They differ where a diverged copy was kept beside ours.
  arrived_as TEXT NOT NULL,
  session TEXT NOT NULL,
  agent TEXT NOT NULL,
  native_id TEXT NOT NULL,
  title TEXT,
  cwd TEXT NOT NULL,
  sender TEXT NOT NULL,
  route TEXT NOT NULL CHECK (route IN ('session', 'packet', 'consult')),
  relation TEXT NOT NULL,
  state TEXT NOT NULL CHECK (state IN ('started', 'done', 'undone')),
  at INTEGER NOT NULL,
  -- What its undo needs, as JSON. Written before any file is touched.
  journal TEXT NOT NULL
) STRICT;
CREATE INDEX imports_by_arrival ON imports (arrived_as);
`
