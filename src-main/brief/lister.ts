import { redact } from '../system/secrets/redact.ts'
import type { Command } from './brief.ts'
import { type CallRecord, isEdit, refOf } from './digest.ts'
import { type JudgedCommand, judgeCommand } from './outcomes.ts'
import { absolutePath, briefPath, isInside } from './paths.ts'
import { filesWritten, parseSteps, type Step } from './shell.ts'

function remembering<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>()
  return (key) => known.get(key) ?? (known.set(key, compute(key)).get(key) as Value)
}

/** Paths that are not the project's work: logs, temporary files, git's own files and anything named by a variable. */
const scratch = /^[~$]|\.(?:log|out|tmp)$|[\\/]\.git[\\/]/

/**
 * Matches simple read-only commands, which are most of them. They run no check and write no file, so they need no
 * parsing.
 */
export const isPlainLook = ({ command = '' }: CallRecord): boolean =>
  /^(?:git (?:status|log|diff|show)|grep|rg|ls|cat|head|tail|sed -n(?! .*-i)) [^;&|>\n]*$/.test(command)

/** A path as a command names it, made absolute unless it starts with a variable or `~`. */
export function pathInCommand({ cwd, folder }: Pick<CallRecord, 'cwd' | 'folder'>, path: string): string {
  return /^[~$]/.test(path) ? path : absolutePath(folder ? absolutePath(cwd, folder) : cwd, path)
}

/**
 * Lists the commands and files of a session. They repeat thousands of times, so each is parsed, redacted or made
 * relative only once.
 */
export class Lister {
  readonly redacted = remembering(redact)
  readonly #steps = remembering(parseSteps)
  readonly judged: (work: CallRecord) => JudgedCommand = remembering(
    ({ command = '', outcome = 'unknown', printed }: CallRecord) =>
      judgeCommand(this.#steps(command), outcome, printed),
  )
  readonly #pathsIn = remembering((cwd: string) => remembering((file: string) => redact(briefPath(cwd, file))))

  /** The files that edit tools changed, each once. */
  files(work: CallRecord[], cwd?: string): string[] {
    const files = new Set<string>()
    for (const edit of work) {
      if (!isEdit(edit)) continue
      for (const file of edit.files ?? []) {
        files.add(cwd === undefined ? this.#pathsIn(edit.cwd)(file) : this.#pathsIn(cwd)(absolutePath(edit.cwd, file)))
      }
    }
    return [...files]
  }

  /** The files in the session's folder, or in the command's, that one step of a command writes. */
  written(work: CallRecord, step: Step, cwd = work.cwd): string[] {
    return filesWritten(step)
      .map((file) => pathInCommand(work, file))
      .filter(
        (file) =>
          !scratch.test(file) && (isInside(cwd, file) || (!!work.folder && isInside(pathInCommand(work, ''), file))),
      )
      .map(this.#pathsIn(cwd))
  }

  commands(work: CallRecord[], subagent?: string): Command[] {
    return work
      .filter(({ command }) => command !== undefined)
      .map((one) => ({
        command: this.redacted(one.command ?? ''),
        outcome: isPlainLook(one) ? (one.outcome ?? 'unknown') : this.judged(one).outcome,
        ref: refOf(one.at, subagent),
      }))
  }
}
