export const heldChunks = 'ALTER TABLE kept_chunks RENAME TO held_chunks'
