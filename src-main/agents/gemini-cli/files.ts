import type { SessionFiles } from '../files.ts'

export const files: SessionFiles = {}
