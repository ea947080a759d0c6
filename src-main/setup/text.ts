import { agents } from '../agents/index.ts'
import type { Machine } from '../system/machine.ts'
import { listUnder } from '../system/text.ts'
import type { LeavePlan, Remainder } from './leave.ts'
import type { SetupChange } from './setup.ts'

const linkWarning = "Baton's entries name a path of this machine, so keep them out of dotfiles that you share."

export function describe({ part, before, after, linkedTo }: SetupChange) {
  const { agent, profile, name, file, detail, offers = [] } = part
  const action = !before ? 'create' : after ? 'change' : 'delete'
  return { agent, profile, part: name, file, action, detail, offers, linkedTo } as const
}

export function listChanges(changes: ReturnType<typeof describe>[], undo: boolean): string {
  const lines = changes.map(({ agent, part, file, action, detail, linkedTo }) => {
    const what = `${undo ? 'remove' : 'add'} Baton's ${part}${undo ? '' : `: ${detail}`}`
    const link = linkedTo
      ? `\n  It is a link to ${linkedTo}, which is what changes. ${undo ? '' : linkWarning}`.trimEnd()
      : ''
    return `${agents[agent].name}: ${action} ${file}\n  ${what}${link}`
  })
  return lines.join('\n')
}

interface Leaving extends Pick<LeavePlan, 'failures' | 'startsAtLogin'> {
  changes: ReturnType<typeof describe>[]
  remains: Remainder[]
  applied: boolean
}

export function describeLeaving(
  { platform }: Machine,
  { changes, failures, startsAtLogin, remains, applied }: Leaving,
): string {
  const byHand = platform === 'linux' ? '' : " If its window is not running, take it out of the system's login items."
  return [
    ...(remains.length > 0 ? ['What remains:'] : []),
    ...remains.flatMap(({ place, what, names = [] }) => [
      `  ${place ? `${place}: ${what}` : what}`,
      ...names.map((name) => `    ${name}`),
    ]),
    listChanges(changes, true) || 'Baton has no entries to remove.',
    ...(startsAtLogin ? [`Starting at login is turned off.${byHand}`] : []),
    ...listUnder("Baton's entries stay in:", failures),
    ...(applied && changes.length > 0 ? ['Done. Sessions that are running keep its hooks until they end.'] : []),
  ].join('\n')
}
