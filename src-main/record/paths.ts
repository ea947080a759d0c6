import { posix, win32 } from 'node:path'

/** A transcript may come from another system, so its own folder says which kind of path it holds. */
const pathsFor = (cwd: string): typeof posix => (/^(?:[A-Za-z]:[\\/]|\\\\)/.test(cwd) ? win32 : posix)

/** Windows has a second spelling for long paths, `\\?\C:\…`, and a session may use both. */
const plainPath = (path: string): string =>
  path.startsWith('\\\\?\\') ? path.replace(/^\\\\\?\\UNC\\/, '\\\\').replace(/^\\\\\?\\/, '') : path

export function absolutePath(cwd: string, file: string): string {
  const paths = pathsFor(cwd)
  // Most paths need no normalising, which is slow.
  if (paths === posix && file.startsWith('/') && !/\/[./]/.test(file)) return file
  return paths.isAbsolute(file) ? paths.normalize(plainPath(file)) : paths.join(plainPath(cwd), file)
}

/** Relative with forward slashes if it lies inside `cwd`, else absolute. */
export function briefPath(cwd: string, file: string): string {
  if (cwd === '') return file
  const paths = pathsFor(cwd)
  const absolute = absolutePath(cwd, file)
  // The two paths may differ in Unicode normalisation. Use them only to count the segments, and keep the file's own
  // spelling.
  const names = paths.relative(plainPath(cwd).normalize('NFC'), absolute.normalize('NFC')).split(paths.sep)
  if (names[0] === '..' || names[0] === '' || /^[A-Za-z]:$/.test(names[0] ?? '')) return absolute
  return absolute.split(paths.sep).slice(-names.length).join('/')
}

/** Whether a path is that folder or lies in it. */
export function isInside(folder: string, path: string): boolean {
  const paths = pathsFor(folder)
  if (folder === '') return !paths.isAbsolute(path)
  const [first = ''] = paths.relative(plainPath(folder).normalize('NFC'), path.normalize('NFC')).split(paths.sep)
  return first !== '..' && !/^[A-Za-z]:$/.test(first)
}

/** A path as a command names it, made absolute unless it starts with a variable or `~`. */
export function pathInCommand({ cwd, folder }: { cwd: string; folder?: string }, path: string): string {
  return /^[~$]/.test(path) ? path : absolutePath(folder ? absolutePath(cwd, folder) : cwd, path)
}
