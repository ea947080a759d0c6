import { hash } from 'node:crypto'
import { readFileSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { decodeText } from '../../system/encoding.ts'
import { pathWithin, realPath } from '../../system/files.ts'
import { askGit } from '../../system/git.ts'
import type { Machine } from '../../system/machine.ts'
import { locateFolder } from '../../system/worktree.ts'
import type { Brief } from '../../views/brief.ts'
import type { Judgement, Proof, Sources } from './evidence.ts'

const maxFileBytes = 8 << 20

/** What was found when a handoff was committed: a digest for each cited file, and each cited record that exists and is no reply. */
export interface CitedVersions {
  files: Record<string, string>
  refs: string[]
}

export const isSha = (text: string): boolean => /^[0-9a-f]{7,64}$/i.test(text)

/** A cited file's lines. A handoff may come from anywhere, so nothing outside the session's checkout is opened. */
export function readCitedLines(machine: Machine, cwd: string, path: string): string[] | undefined {
  if (cwd === '') return undefined
  const { worktree } = locateFolder(machine, cwd)
  for (const file of [cwd, worktree].map((folder) => realPath(resolve(folder, path)))) {
    if (pathWithin(worktree, file) === undefined) continue
    try {
      const stats = statSync(file)
      if (stats.isFile() && stats.size <= maxFileBytes) return decodeText(readFileSync(file)).split(/\r?\n/)
    } catch {
      // Unreadable is as good as missing, and the verdict says so.
    }
  }
  return undefined
}

export const digestLines = (lines: string[]): string => hash('sha256', lines.join('\n'))

function judgeFile(machine: Machine, cwd: string, proof: Proof & { kind: 'file' }, seen: CitedVersions): Judgement {
  const { path, line } = proof
  const lines = readCitedLines(machine, cwd, path)
  if (!lines) return { verdict: 'unverified', reason: `this project has no readable file ${path}` }
  if (Object.hasOwn(seen.files, path) && seen.files[path] !== digestLines(lines)) {
    return { verdict: 'stale', reason: `the file ${path} has changed since the handoff`, proof }
  }
  if (line !== undefined && (line < 1 || line > lines.length - (lines.at(-1) === '' ? 1 : 0))) {
    return { verdict: 'unverified', reason: `there is no line ${line} in ${path}` }
  }
  return { verdict: 'proven', reason: `the cited ${line ? 'line' : 'file'} exists`, proof }
}

function judgeCommit(machine: Machine, cwd: string, proof: Proof & { kind: 'commit' }): Judgement {
  const commit = `commit ${proof.sha.slice(0, 10)}`
  const answers = (...args: string[]): boolean => isSha(proof.sha) && askGit(machine, cwd, ...args) !== undefined
  if (answers('merge-base', '--is-ancestor', proof.sha, 'HEAD')) {
    return { verdict: 'proven', reason: `${commit} is in this branch`, proof }
  }
  if (answers('cat-file', '-e', `${proof.sha}^{commit}`)) {
    return { verdict: 'stale', reason: `${commit} exists, but not in this branch`, proof }
  }
  return { verdict: 'unverified', reason: `${commit} is not in this repository` }
}

function judgeRecord(brief: Brief, proof: Proof & { kind: 'transcript' }, seen: CitedVersions): Judgement {
  const known = [...brief.instructions, ...brief.commits].some(({ ref }) => ref === proof.ref)
  if (known || seen.refs.includes(proof.ref)) return { verdict: 'proven', reason: 'the transcript has it', proof }
  return { verdict: 'unverified', reason: `the transcript has nothing at ${proof.ref}, or only the agent's own words` }
}

/** The session's record, repository and files as they are now. Each source is looked at once. */
export function sourcesOf(machine: Machine, brief: Brief, seen: CitedVersions): Sources {
  const judged = new Map<string, Judgement>()
  const look = (proof: Proof): Judgement => {
    if (proof.kind === 'file') return judgeFile(machine, brief.cwd, proof, seen)
    return proof.kind === 'commit' ? judgeCommit(machine, brief.cwd, proof) : judgeRecord(brief, proof, seen)
  }
  return {
    brief,
    judge(proof) {
      const key = JSON.stringify(proof)
      const judgement = judged.get(key) ?? look(proof)
      judged.set(key, judgement)
      return judgement
    },
  }
}
