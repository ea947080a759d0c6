import type { Baton } from '../../catalog/baton.ts'
import type { ShownEntry } from '../../catalog/session.ts'
import { Refusal } from '../../system/errors.ts'
import { askGit } from '../../system/git.ts'
import { redact, secretsIn } from '../../system/secrets/redact.ts'
import { isSecretFile } from '../../system/secrets/scan.ts'
import { clip } from '../../system/text.ts'
import type { Subject } from '../chain.ts'
import type { Proof } from './evidence.ts'
import { isSha, readCitedLines } from './sources.ts'

/** A piece of a source. `cited` marks the very line or record. */
export interface ProofExcerpt {
  label: string
  text: string
  cited: boolean
}

const linesAround = 12
const speakers = { instruction: 'You', reply: 'Agent', unsure: 'Unsure whose', notice: 'Notice' }

/** Redacts while keeping line numbers the same, since a secret may span several lines. */
function masked(lines: string[]): string[] {
  let text = lines.join('\n')
  for (const { offset, length } of secretsIn(text).toReversed()) {
    const secret = text.slice(offset, offset + length)
    text = text.slice(0, offset) + secret.replace(/.+/g, '[redacted]') + text.slice(offset + length)
  }
  return text.split('\n')
}

function filePassages({ machine }: Baton, cwd: string, path: string, line: number | undefined): ProofExcerpt[] {
  const lines = readCitedLines(machine, cwd, path)
  if (!lines) throw new Refusal('no-source', `${path} is not a readable file of this project.`)
  if (isSecretFile(path)) throw new Refusal('secret-file', `${path} usually holds secrets, so Baton does not show it.`)
  const start = Math.max(0, (line ?? 1) - 1 - linesAround)
  return masked(lines)
    .slice(start, start + 2 * linesAround + 1)
    .map((text, index) => ({
      label: String(start + index + 1),
      text: clip(text, 400),
      cited: start + index + 1 === line,
    }))
}

/** A run's result stands at the end of its output. */
const ending = (text: string, length: number): string =>
  text.length > length ? `…${text.slice(-length).toWellFormed()}` : text

function entryPassage(entry: ShownEntry, cited: boolean): ProofExcerpt {
  const length = cited ? 6000 : 400
  if (entry.type === 'compaction') return { label: 'Compaction', text: '', cited }
  if (entry.type !== 'call') {
    const approved = entry.type === 'instruction' && entry.kind === 'plan'
    return { label: approved ? 'Plan' : speakers[entry.type], text: clip(entry.text, length), cited }
  }
  const input = clip(entry.command ?? entry.input ?? entry.subject ?? '', length)
  const text = [input, ending(entry.output ?? '', length).trimEnd(), `(${entry.outcome ?? 'unknown'})`]
  return { label: entry.tool, text: text.filter(Boolean).join('\n'), cited }
}

export async function openProof(baton: Baton, { brief }: Subject, proof: Proof): Promise<ProofExcerpt[]> {
  if (proof.kind === 'file') return filePassages(baton, brief.cwd, proof.path, proof.line)
  if (proof.kind === 'commit') {
    const show = ['show', '--stat', '--no-color', '--no-show-signature', `${proof.sha}^{commit}`, '--']
    const text = isSha(proof.sha) ? askGit(baton.machine, brief.cwd, ...show) : undefined
    if (text === undefined) throw new Refusal('no-source', `Commit ${proof.sha} is not in this repository.`)
    return [{ label: 'commit', text: clip(redact(text), 8000), cited: true }]
  }
  const session = baton.catalog.get(brief.id)
  if (!session) throw new Refusal('no-source', 'The transcript is not on this machine.')
  const { entries } = await baton.catalog.show(session, proof.ref, 1)
  return entries.map((entry) => entryPassage(entry, entry.ref === proof.ref))
}
