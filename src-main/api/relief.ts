export const reliefOperations = {}
