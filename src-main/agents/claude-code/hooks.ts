import type { Hooks } from '../hooks.ts'

export const hooks: Hooks = {}
