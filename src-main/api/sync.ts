export const syncOperations = {}
