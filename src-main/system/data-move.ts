import { existsSync, lstatSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { codeOf, messageOf } from './errors.ts'
import { renameFile, temporaryName, unlessMissing } from './files.ts'
import { dataFolder, type Machine, windowsDataFolders } from './machine.ts'
import { clearProblem, recordProblem } from './problems.ts'

// Windows redirects what a program under the packaged Claude app creates in AppData, which would split Baton's data.
// Release 0.1.0 kept it there.

const hasData = (folder: string): boolean => existsSync(join(folder, 'team.db'))

/** Where packaged apps keep their own versions of a file in the local AppData folder. */
function findRedirectedCopies(path: string): string[] {
  const packages = join(dirname(path), 'Packages')
  return (unlessMissing(() => readdirSync(packages)) ?? [])
    .filter((name) => name.startsWith('Claude_'))
    .map((name) => join(packages, name, 'LocalCache', 'Local', basename(path)))
    .filter((copy) => existsSync(copy))
}

/** A redirected process would move only its own view of the folder. */
function isRedirected(earlier: string): boolean {
  const probe = temporaryName(earlier)
  writeFileSync(probe, '')
  try {
    return findRedirectedCopies(probe).length > 0
  } finally {
    rmSync(probe)
  }
}

/**
 * Moves the folder in one rename, which Windows refuses while any process has a file in it open. A junction takes its
 * place, since agents' settings and Baton's own records name paths in it. Returns the redirected copies that are left.
 */
export function moveFolder(earlier: string, current: string): string[] {
  // Made first, so that a move which was cut short can be seen and finished.
  const junction = `${earlier}.moving`
  const isPending = (): boolean => lstatSync(junction, { throwIfNoEntry: false }) !== undefined
  const source = existsSync(current) ? undefined : [earlier, ...findRedirectedCopies(earlier)].find(hasData)
  if (source) {
    if (isRedirected(earlier)) return []
    if (!isPending()) symlinkSync(current, junction, 'junction')
    renameFile(source, current)
  }
  if (!isPending() || !existsSync(current)) return []
  if (existsSync(earlier)) renameFile(earlier, `${earlier}.old`)
  renameFile(junction, earlier)
  return findRedirectedCopies(earlier)
}

/** Never throws: until the folder has moved, Baton goes on using it where it is. */
export function moveDataOutOfAppData(machine: Machine): void {
  if (machine.platform !== 'win32' || machine.env.BATON_HOME) return
  const { earlier, current } = windowsDataFolders(machine)
  const source = 'data folder'
  try {
    const [left] = moveFolder(earlier, current)
    if (dataFolder(machine) === current && !findRedirectedCopies(earlier)[0]) clearProblem(machine, source)
    if (!left) return
    const message = `Baton's data moved to ${current}. Sessions in the Claude app had written a separate copy to ${left}, which was not merged. Delete that folder if you miss nothing.`
    recordProblem(machine, source, message)
  } catch (error) {
    const inUse = codeOf(error) === 'EPERM' || codeOf(error) === 'EBUSY'
    const advice = inUse ? 'Close Baton and your agents, then start Baton again.' : messageOf(error)
    recordProblem(machine, source, `Baton's data could not move from ${earlier} to ${current}. ${advice}`)
  }
}
