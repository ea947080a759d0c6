import type { Reader } from '../reader.ts'

export const reader: Reader = {}
