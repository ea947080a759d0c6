import { type Stats, statSync } from 'node:fs'
import { extname, join, resolve, sep } from 'node:path'
import { Refusal } from '../system/errors.ts'
import { pathWithin, realPath, unlessMissing } from '../system/files.ts'
import { clip } from '../system/text.ts'
import { findCheckoutRoot, nearestCheckout } from '../system/worktree.ts'
import { isGlob, isTooComplex, matches, mostChoices, overlap } from './globs.ts'
import type { Instance } from './instances.ts'

/** What a claim is on. */
export interface Target {
  /** Empty for a task, which all worktrees of a project share. */
  worktree: string
  /** As people read it: `task:KEY`, or a path or glob from the top of the worktree. */
  target: string
  /** The target as a glob: a folder ends in `/**`. */
  pattern: string
}

const statTarget = (path: string): Stats | undefined => unlessMissing(() => statSync(path, { throwIfNoEntry: false }))

/** The spelling under which a path is indexed. It ignores case on every disk; the exact test comes after. */
export const indexKey = (path: string): string => path.normalize('NFC').toLowerCase()

function partAtGlob(path: string): { fixed: string; glob: string } {
  const segments = path.split('/')
  const first = segments.findIndex((segment) => /[*?{[]/.test(segment))
  if (first < 0 || !isGlob(path)) return { fixed: path, glob: '' }
  return { fixed: segments.slice(0, first).join('/'), glob: segments.slice(first).join('/') }
}

/** The deepest path that everything in the target lies under. */
export function baseOf({ worktree, target, pattern }: Target): string {
  return worktree === '' ? target : indexKey(join(worktree, partAtGlob(pattern).fixed))
}

function ignoresCase(folder: string): boolean {
  const spellings = [folder.toUpperCase(), folder.toLowerCase()]
  const [upper, lower] = spellings.map(statTarget)
  return spellings[0] !== spellings[1] && upper !== undefined && upper.ino === lower?.ino
}

function spellerFor(worktree: string): (path: string) => string {
  return ignoresCase(worktree) ? indexKey : (path) => path.normalize('NFC')
}

/** The longest run of plain characters that every match holds. A test for it spares most claims the parsing. */
function plainPartOf(pattern: string): string {
  const runs = pattern.replace(/[{[].*/s, '').split(/[^\w.-]/)
  return runs.reduce((longest, run) => (run.length > longest.length ? run : longest))
}

/** `file` is a real, absolute path. */
export function covers({ worktree, pattern }: Target, file: string): boolean {
  if (!indexKey(file).includes(indexKey(plainPartOf(pattern)))) return false
  const spell = spellerFor(worktree)
  const inner = pathWithin(spell(worktree), spell(file))
  return inner !== undefined && matches(spell(pattern), inner)
}

export function conflict(a: Target, b: Target): boolean {
  if (a.worktree !== b.worktree) return false
  if (a.worktree === '') return a.target === b.target
  const spell = spellerFor(a.worktree)
  return overlap(spell(a.pattern), spell(b.pattern))
}

/** The instance's own worktree or another of its repository, if the path lies in one. */
function worktreeHolding(instance: Instance, path: string): string | undefined {
  const checkout = nearestCheckout(path)
  if (checkout && checkout.root === findCheckoutRoot(instance.worktree)) return checkout.worktree
  return pathWithin(instance.worktree, path) === undefined ? undefined : instance.worktree
}

/** A relative path starts at `cwd` where that lies in the instance's project, else at the instance's own folder. */
export function resolveTarget(instance: Instance, typed: string, cwd: string): Target {
  if (typed.startsWith('task:')) {
    const target = `task:${typed.slice(5).trim().normalize('NFC')}`
    if (target === 'task:') throw new Refusal('bad-target', 'A task needs a key, as in task:SHOP-12.')
    return { worktree: '', target, pattern: target }
  }
  if (isTooComplex(typed))
    throw new Refusal(
      'bad-target',
      `${clip(typed, 200)} is too long a glob, or has more than ${mostChoices} choices in its braces.`,
    )
  const start = worktreeHolding(instance, realPath(cwd)) ? cwd : instance.cwd
  const { fixed, glob } = partAtGlob(typed.replaceAll(sep, '/'))
  const path = realPath(resolve(start, fixed))
  const worktree = worktreeHolding(instance, path)
  if (!worktree || glob.split('/').includes('..')) {
    throw new Refusal('bad-target', `${typed} lies outside ${instance.worktree}, where ${instance.id} works.`)
  }
  const target = [pathWithin(worktree, path), glob.replace(/\/+$/, '')].filter(Boolean).join('/').normalize('NFC')
  if (target === '') return { worktree, target: '.', pattern: '**' }
  // What does not exist yet is taken for a folder unless it has an extension or a star.
  const folder =
    statTarget(join(worktree, target))?.isDirectory() ?? (typed.endsWith('/') || !/[.*?]/.test(extname(target) || glob))
  return { worktree, target, pattern: folder ? `${target}/**` : target }
}
