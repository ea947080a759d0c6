export const checkpoints = ``
