export const capsuleOperations = {}
