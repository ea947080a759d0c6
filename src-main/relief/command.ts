import { existsSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import type { Launch } from '../agents/agent.ts'
import { commandText, isCommand, promptMark, readCommand } from '../agents/command.ts'
import { listCommandProfiles, type Profile } from '../agents/profiles.ts'
import { Refusal, UsageError } from '../system/errors.ts'
import { writeFileAtomic } from '../system/files.ts'
import { findProgram } from '../system/installed.ts'
import type { Machine } from '../system/machine.ts'
import { placePacketCopy } from '../team/packet-files.ts'
import type { Relief, SuccessorChoice } from '../team/relief-types.ts'
import { rememberFolder } from './folder-changes.ts'
import type { Warning } from './warning.ts'

// A command profile as a successor. Baton can write no session for it, so it is given a file to read.

function requireCommand(machine: Machine, name: string): string[] {
  const words = readCommand(machine, name)
  if (words) return words
  throw new Refusal(
    'no-profile',
    `The command of "${name}" is gone. Add that profile again. \`baton profiles add-command\` does.`,
  )
}

export const describeCommand = (machine: Machine, { name }: Profile): string =>
  commandText(machine, requireCommand(machine, name))

function isInstalled(machine: Machine, { name }: Profile): boolean {
  const [program = ''] = readCommand(machine, name) ?? []
  return isAbsolute(program) ? existsSync(program) : findProgram(machine, program) !== undefined
}

/** They count as never used, so that none is chosen unless the person names it. */
export const listCommandCandidates = (machine: Machine) =>
  listCommandProfiles(machine).map((profile) => ({
    profile: profile.name,
    agent: profile.agent,
    label: profile.name,
    installed: isInstalled(machine, profile),
    used: false,
    limit: null,
    quota: null,
  }))

/** A setting that would be dropped is refused, since the person would rely on it. */
export function refuseSettings(profile: Profile, { model, access, preset, set }: SuccessorChoice): void {
  if (!isCommand(profile) || !(model || (access && access !== 'inherited') || preset || set?.length)) return
  throw new UsageError(`Baton cannot pass a model, access or settings to ${profile.name}. Put them in its command.`)
}

export function listCommandWarnings(machine: Machine, profile: Profile): Warning[] {
  const { name } = profile
  const unwatched = `Baton cannot watch ${name}, carry permissions to it, or enforce claims on it. It may do whatever its own settings allow.`
  const absent = { code: 'not-installed', message: `Baton cannot find the program of ${name}.` }
  return [{ code: 'unwatched', message: unwatched }, ...(isInstalled(machine, profile) ? [] : [absent])]
}

/** Puts the packet inside the folder, which even a sandboxed agent may read. */
export function launchCommand(machine: Machine, relief: Relief, { name }: Profile, cwd: string): Launch {
  const words = requireCommand(machine, name)
  if (!existsSync(cwd)) throw new Refusal('no-folder', `${cwd} no longer exists`)
  const folder = placePacketCopy(machine, relief.id, cwd)
  writeFileAtomic(join(cwd, folder, '.gitignore'), '*\n')
  writeFileAtomic(join(cwd, folder, 'packet.md'), relief.packet ?? '')
  rememberFolder(machine, relief.id, cwd)
  // A transcript names the folder, so it stays out of the prompt unless nothing in it is special to a shell or an agent.
  const file = /^[\w/.-]+$/.test(cwd) ? join(cwd, folder, 'packet.md') : `${folder}/packet.md`
  const prompt = `Baton: read all of ${file} and take over from the packet in it. Git ignores that file, so use the shell if your file tool refuses.`
  return { argv: words.map((word) => word.replaceAll(promptMark, prompt)), cwd, env: {} }
}
