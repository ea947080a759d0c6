export const launchSettings = `
-- What the session's process was last seen to have been started with, as JSON.
ALTER TABLE sessions ADD COLUMN process_settings TEXT;
-- Its transcript came from another machine, so the settings that it records are not the person's own.
ALTER TABLE sessions ADD COLUMN arrived INTEGER NOT NULL DEFAULT 0;
UPDATE sessions SET arrived = 1 WHERE id IN (SELECT session FROM imports WHERE state != 'undone');

-- The config folder that a new successor was given, and its launch settings as JSON.
ALTER TABLE reliefs ADD COLUMN profile TEXT;
ALTER TABLE reliefs ADD COLUMN settings TEXT;
-- Why an approval that waited for the end of a turn was not carried out.
ALTER TABLE reliefs ADD COLUMN refusal TEXT;
-- The person has answered the offer that follows the reset of its usage limit.
ALTER TABLE reliefs ADD COLUMN reset_answered INTEGER NOT NULL DEFAULT 0;
`
