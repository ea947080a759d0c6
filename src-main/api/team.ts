export const teamOperations = {}
