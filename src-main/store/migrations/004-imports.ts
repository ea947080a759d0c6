export const imports = ``
