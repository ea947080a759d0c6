import type { Installer } from '../installer.ts'

export const installer: Installer = {}
