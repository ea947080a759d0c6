import { parse } from 'jsonc-parser'
import type { Machine } from '../system/machine.ts'
import { readSideFile } from './folders.ts'
import { type HookEntries, type HookGroup, type InstalledHook, isOwnHandler } from './hooks.ts'
import { agents } from './index.ts'
import { inProfile, type Profile } from './profiles.ts'
import { findMissingFromShim, shimCommand } from './shim.ts'

/** Why an agent will not run Baton's hooks. Without them, no claim or fence stops it and no message reaches it. */
export interface HookObstacle {
  /** `silent`: the settings are in order, yet no hook has reported from a session that runs. */
  code: 'no-hooks' | 'not-set-up' | 'no-program' | 'held-back' | 'silent'
  /** The cause and its remedy, in sentences that follow the name of the agent or session. */
  message: string
}

/** Baton's hooks as the settings hold them now. Undefined if any is missing. */
function findInstalled({ file, groups }: HookEntries): InstalledHook[] | undefined {
  const written = parse(readSideFile(file))?.hooks
  const installed = Object.keys(groups).flatMap((event) => {
    const listed: (Partial<HookGroup> | null)[] = Array.isArray(written?.[event]) ? written[event] : []
    return listed
      .flatMap((entry, group) =>
        (Array.isArray(entry?.hooks) ? entry.hooks : []).flatMap((handler, index) =>
          isOwnHandler(groups)(handler) ? { event, group, index, matcher: entry?.matcher, handler } : [],
        ),
      )
      .slice(0, 1)
  })
  return installed.length === Object.keys(groups).length ? installed : undefined
}

/** Undefined if the agent runs Baton's hooks when it is started in this profile and folder. */
export async function findHookObstacle(
  machine: Machine,
  profile: Profile,
  cwd: string,
): Promise<HookObstacle | undefined> {
  const there = inProfile(machine, profile)
  const hooks = await agents[profile.agent].hooks?.()
  if (!hooks) return { code: 'no-hooks', message: `Baton has no hooks for ${agents[profile.agent].name}.` }
  const command = shimCommand(machine, 'hook', profile.agent)
  const entries = hooks.wiring(there, command, { ...command, variables: [] }).hooks
  // A file of Baton's own holds the command as JSON, either as a line or as arguments.
  const holdsCommand = (text: string): boolean =>
    [command.line, command.argv].some((form) => text.includes(JSON.stringify(form).slice(1, -1)))
  const installed = 'groups' in entries ? findInstalled(entries) : holdsCommand(readSideFile(entries.file)) && []
  if (!installed) return { code: 'not-set-up', message: "Baton's hooks are not set up. Run `baton setup`." }
  const gone = findMissingFromShim(machine)
  if (gone)
    return { code: 'no-program', message: `Its hooks cannot start Baton: ${gone} is gone. Run \`baton setup\`.` }
  const message = await hooks.holdsBack?.(there, cwd, installed)
  return message ? { code: 'held-back', message } : undefined
}
