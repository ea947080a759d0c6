import { type Git, splitEntry } from '../../git/git.ts'
import type { Bytes } from '../../system/streams.ts'

const pathsAtOnce = 100

/** Whether this machine's git turns CRLF into LF as it reads files, as Git for Windows does by default. */
export const convertsLineEnds = (git: Git): boolean => git.isSet('core.autocrlf', 'input')

/** The files that have CRLF only because of that setting. Rules in `.gitattributes` hold on every machine. */
export async function findConverted(git: Git, paths: string[]): Promise<Set<string>> {
  const converted = new Set<string>()
  if (paths.length === 0 || !convertsLineEnds(git)) return converted
  for (let at = 0; at < paths.length; at += pathsAtOnce) {
    const list = ['ls-files', '--eol', '--cached', '--others', '-z', '--', ...paths.slice(at, at + pathsAtOnce)]
    for (const [info, path] of (await git.entries(list)).map(splitEntry)) {
      if (/^i\/(lf|none)? +w\/(crlf|mixed) +attr\/ *$/.test(info)) converted.add(path)
    }
  }
  return converted
}

export async function* withLf(bytes: Bytes): AsyncGenerator<Buffer> {
  let held = ''
  for await (const piece of bytes) {
    const text = held + Buffer.from(piece).toString('latin1')
    held = text.endsWith('\r') ? '\r' : ''
    yield Buffer.from(text.slice(0, text.length - held.length).replaceAll('\r\n', '\n'), 'latin1')
  }
  yield Buffer.from(held)
}
