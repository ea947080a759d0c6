import { absolutePath } from '../record/paths.ts'
import type { Ref, SessionRecord, Write } from '../record/record.ts'
import { redact } from '../system/secrets/redact.ts'

interface ChangedFile {
  path: string
  /** How many calls wrote or deleted it. */
  changes: number
  /** The last of them is an edit that deleted it or moved it away. */
  deleted: boolean
}

/** What one call did to a file. */
export interface FileChange {
  ref: Ref
  time: number | null
  tool: string
  /** Set for a shell command, whose changes no transcript records. */
  command?: string
  /** Made by a subagent, or in a turn that a rewind abandoned. It is on disk all the same. */
  madeBy: 'agent' | 'subagent' | 'rewound'
}

const isOutside = (path: string): boolean => /^(?:[\\/~]|[A-Za-z]:)/.test(path)

type SourcedWrite = Write & NonNullable<Write['source']>

/** Each file's writes in order, one for each call, by its path as it is shown. The session's own folder comes first. */
function writesByFile({ writes }: SessionRecord): Map<string, SourcedWrite[]> {
  const sourced = writes.flatMap((write) => (write.source ? { ...write, ...write.source } : []))
  const byPath = [...Map.groupBy(sourced, ({ path }) => path)].map(
    ([path, all]) => [redact(path), all.filter(({ call }, index) => call !== all[index - 1]?.call)] as const,
  )
  return new Map(byPath.sort(([a], [b]) => Number(isOutside(a)) - Number(isOutside(b)) || a.localeCompare(b)))
}

export interface Changes {
  files: ChangedFile[]
  /** The file that was asked for, or else the first. */
  path: string | null
  /** That file's, in order. */
  changes: FileChange[]
}

export function changesOf(record: SessionRecord, wanted: string | undefined): Changes {
  const byFile = writesByFile(record)
  const files = [...byFile].map(([path, writes]) => {
    const { call, file } = writes.at(-1) as SourcedWrite
    const deleted = (call.deletes ?? []).some((one) => absolutePath(call.cwd, one) === file)
    return { path, changes: writes.length, deleted }
  })
  const path = wanted !== undefined && byFile.has(wanted) ? wanted : (files[0]?.path ?? null)
  const changes = (byFile.get(path ?? '') ?? []).map(
    ({ ref, call, isOwn }): FileChange => ({
      ref,
      time: call.time ?? null,
      tool: call.tool,
      command: call.command && redact(call.command),
      madeBy: isOwn ? 'agent' : call.by || ref.includes(':') ? 'subagent' : 'rewound',
    }),
  )
  return { files, path, changes }
}
