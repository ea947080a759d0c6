export type Hooks = object
