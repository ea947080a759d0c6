export const orders = `
CREATE TABLE orders (
  id TEXT PRIMARY KEY,
  project TEXT REFERENCES projects,
  targets TEXT NOT NULL,
  access TEXT,
  hand_back INTEGER NOT NULL,
  variables TEXT NOT NULL,
  given_at INTEGER NOT NULL,
  ends_at INTEGER
) STRICT;

CREATE TABLE order_steps (
  id INTEGER PRIMARY KEY,
  at INTEGER NOT NULL,
  order_id TEXT NOT NULL REFERENCES orders,
  relief TEXT NOT NULL,
  instance TEXT NOT NULL,
  event TEXT NOT NULL,
  about TEXT NOT NULL,
  text TEXT NOT NULL,
  progress TEXT,
  UNIQUE (relief, event, about)
) STRICT;
CREATE INDEX order_steps_by_time ON order_steps (at);
CREATE INDEX order_steps_under_way ON order_steps (progress) WHERE progress IS NOT NULL;
`
