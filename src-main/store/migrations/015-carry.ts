export const carry = `
-- How much the successor was given: whole, packet or words.
ALTER TABLE reliefs ADD COLUMN carry TEXT;
UPDATE reliefs SET carry = 'packet' WHERE packet IS NOT NULL;
`
