import type { Reader } from '../reader.ts'

export const reader = {} as Reader
