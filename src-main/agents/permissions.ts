import { join } from 'node:path'
import { writeFileAtomic } from '../system/files.ts'
import { sha256 } from '../system/hash.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import type { LaunchSettings } from './launch-settings.ts'

/** A rule in an agent's settings files that lets it do something unasked. */
interface AllowRule {
  text: string
  /** It covers any command, or more than the project's files. */
  isBroad?: boolean
  /** No launch setting overrides it. */
  isFixed?: boolean
}

export interface FileRules {
  /** By the key of the launch setting that does the same, or else under `other`. */
  forbids: LaunchSettings
  allows: AllowRule[]
}

/** Writes rules that a launch names, and returns their file. Equal rules share one. */
export function writeRules(machine: Machine, text: string, extension: string): string {
  const file = join(dataFolder(machine), 'rules', `${sha256(text).slice(0, 16)}.${extension}`)
  writeFileAtomic(file, text)
  return file
}

/** How an agent's settings files bear on its permissions. */
export interface Permissions {
  readRules(machine: Machine, cwd: string, settings: LaunchSettings): FileRules
  /** The settings to launch with, so that these hold against those files and nothing that the files forbid is lifted. */
  enforce?(machine: Machine, cwd: string, settings: LaunchSettings): LaunchSettings
}
