import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { codeOf, messageOf, Refusal } from './errors.ts'
import { temporaryName } from './files.ts'
import { dataFolder, type Machine } from './machine.ts'

const causes: [RegExp, string][] = [
  [/^(ENOSPC|EDQUOT|SQLITE_FULL)/, 'The disk is full'],
  [/^EFBIG/, 'A file-size limit was reached'],
  [/^(EROFS|SQLITE_READONLY)/, 'The store is read-only'],
  [/^(EACCES|EPERM)/, 'A file or folder is read-only, or closed to you'],
  [/^SQLITE_(CANTOPEN|IOERR)/, 'A database cannot be read or written'],
  [/^SQLITE_BUSY/, 'Another process is holding a database'],
]

/** The code with which a folder refuses a small file, if it does. */
function refusalOf(folder: string): string | undefined {
  const file = temporaryName(join(folder, 'probe'))
  try {
    try {
      writeFileSync(file, Buffer.alloc(1 << 16), { mode: 0o600 })
    } finally {
      rmSync(file, { force: true })
    }
    return undefined
  } catch (error) {
    return codeOf(error)
  }
}

const causeOf = (code = ''): string | undefined => causes.find(([codes]) => codes.test(code))?.[1]

/** What the disk refused, in plain words. Any other error comes back as it is. */
export function inPlainWords(machine: Machine, error: unknown): unknown {
  const code = codeOf(error) ?? ''
  if (error instanceof Refusal || !causeOf(code)) return error
  const folder = dataFolder(machine)
  // SQLite says only "disk I/O error" when it has no room for its side files.
  const probed = /^SQLITE_(CANTOPEN|IOERR)/.test(code) ? causeOf(refusalOf(folder)) : undefined
  const place = code.startsWith('SQLITE') ? `in ${folder}: ${messageOf(error)}` : messageOf(error)
  return new Refusal(code, `${probed ?? causeOf(code)} (${place}).`, { cause: error })
}
