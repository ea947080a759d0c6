export const handoffOperations = {}
