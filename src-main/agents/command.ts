import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Refusal } from '../system/errors.ts'
import { unlessMissing } from '../system/files.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import { commandLine } from '../system/shell.ts'
import type { Agent, AgentId } from './agent.ts'

declare module './agent.ts' {
  interface AgentIds {
    command: true
  }
}

export const isCommand = ({ agent }: { agent: AgentId }): boolean => agent === 'command'

function refuseSession(): never {
  throw new Refusal('no-session', 'A command profile has no session that Baton can read.')
}

/** Stands for the unknown program of a command profile. It has no store, hooks or settings. */
export const commandAgent: Agent = {
  id: 'command',
  name: 'Another program',
  command: 'command',
  ruleFiles: [],
  settingsPaths: [''],
  listsAllPresences: false,
  configVariable: '',
  configFolder: refuseSession,
  configFiles: [],
  presences: () => [],
  shellOf: () => undefined,
  compactsAt: () => null,
  resume: refuseSession,
  reader: refuseSession,
}

/** Where the prompt goes in a command's words. */
export const promptMark = '{prompt}'

export const commandText = ({ platform }: Machine, words: string[]): string =>
  commandLine(platform, words).replace(`'${promptMark}'`, promptMark)

const commandsFolder = (machine: Machine): string => join(dataFolder(machine), 'commands')

/** It holds the command's words as JSON. */
export const commandFile = (machine: Machine, name: string): string => join(commandsFolder(machine), `${name}.json`)

export const listCommandNames = (machine: Machine): string[] =>
  (unlessMissing(() => readdirSync(commandsFolder(machine))) ?? [])
    .flatMap((file) => /^([^.].*)\.json$/.exec(file)?.[1] ?? [])
    .sort()

/** Undefined if the profile was removed, or its file is damaged. */
export function readCommand(machine: Machine, name: string): string[] | undefined {
  try {
    const words: unknown = JSON.parse(readFileSync(commandFile(machine, name), 'utf8'))
    return Array.isArray(words) && words.length > 0 ? words.map(String) : undefined
  } catch {
    return undefined
  }
}
