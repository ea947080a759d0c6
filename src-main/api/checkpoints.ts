export const checkpointOperations = {}
