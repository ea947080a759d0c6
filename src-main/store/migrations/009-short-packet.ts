export const shortPacket = `
-- The form that a hook can deliver, where the packet is too long for that.
ALTER TABLE reliefs ADD COLUMN short_packet TEXT;
`
