export const onlyCopies = `
-- The checkpoint that stands for a session which its agent deleted, with the transcripts in it as JSON.
CREATE TABLE kept_sessions (
  checkpoint TEXT PRIMARY KEY REFERENCES checkpoints ON DELETE CASCADE,
  native_id TEXT NOT NULL,
  transcripts TEXT NOT NULL
) STRICT;

-- What the session's next checkpoint no longer holds. Null until the two have been compared.
ALTER TABLE checkpoints ADD COLUMN lost_next TEXT CHECK (lost_next IN ('nothing', 'work', 'conversation'));
`
