export const sidebarOperations = {}
