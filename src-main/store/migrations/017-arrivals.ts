export const arrivals = `
-- The projects that a device sends by itself, as JSON. Null until it has said, which earlier releases never do.
ALTER TABLE sync_devices ADD COLUMN sends TEXT;
UPDATE sync_state SET head_due = head_due + 1;

-- Sessions that the person took out of the inbox, each with the time of what its sender had sent by then.
CREATE TABLE sync_dismissed (session TEXT PRIMARY KEY, up_to INTEGER NOT NULL) STRICT;
`
