export const writtenSessions = `
-- The model that a new successor is started with.
ALTER TABLE reliefs ADD COLUMN model TEXT;
UPDATE reliefs SET model = (
  SELECT next.value FROM json_each(launch, '$.argv') AS flag JOIN json_each(launch, '$.argv') AS next ON next.key = flag.key + 1
  WHERE flag.value = '--model'
) WHERE route = 'new' AND launch IS NOT NULL;
-- A launch that types its packet must never be run again. \`relief launch\` makes a new one.
UPDATE reliefs SET launch = NULL WHERE launch ->> '$.argv[#-1]' = packet;
`
