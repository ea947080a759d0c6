export const containers = `
-- For a container: the code of the device that created it. Its row also says teammate, since it is trusted no further.
ALTER TABLE sync_devices ADD COLUMN maker TEXT;

-- In a container: the key that opens its own heads, in place of the one in its variable, which others may know.
ALTER TABLE sync_state ADD COLUMN head_secret TEXT;
`
