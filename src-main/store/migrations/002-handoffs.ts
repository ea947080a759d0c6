export const handoffs = ``
