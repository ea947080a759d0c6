import { quote } from '../system/shell.ts'
import { count } from '../system/text.ts'
import type { Overlap } from './overlaps.ts'

const mostShown = 10

/** The overlaps that no claim has settled, and the command that settles the first. */
export function overlapLines(overlaps: Overlap[], platform: NodeJS.Platform): string[] {
  const open = overlaps.filter(({ claimed }) => !claimed)
  const [first] = open
  if (!first) return []
  const lines = open.slice(0, mostShown).map(({ path, target, editors, acrossWorktrees }) => {
    const names = new Intl.ListFormat('en-GB').format(editors.map(({ name }) => name))
    return `Overlap: ${names} changed ${acrossWorktrees ? `${target}, in different worktrees` : path}.`
  })
  const more = open.length > mostShown ? [`And ${count(open.length - mostShown, 'more file')}.`] : []
  const [path, session] = [first.path, first.sessions[0] ?? ''].map((word) => quote(platform, word))
  const everywhere = first.acrossWorktrees ? ' --all-worktrees' : ''
  return [...lines, ...more, `To keep a file for one of them: baton claim ${path} --as ${session}${everywhere}`]
}
