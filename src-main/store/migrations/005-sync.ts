export const sync = ``
