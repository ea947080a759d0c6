/** What Windows and macOS take a name to be: they ignore case, some invisible characters, streams and final dots. */
export const foldedName = (name: string): string =>
  name
    .replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, '')
    .replace(/:.*$/s, '')
    .replace(/[. ]+$/, '')
    .toLowerCase()

/** Whether a relative path with forward slashes stays below its folder and out of `.git`, on every platform. */
export function staysInside(path: string): boolean {
  if (path.length > 4096 || /[\0\\]|^[a-z]:/i.test(path) || !path.isWellFormed()) return false
  return path.split('/').every((name) => !/^[. ]*$/.test(name) && !/^(\.git|git~\d+)$/.test(foldedName(name)))
}

/** Whether Windows would take some part of the path for a device or a stream, or for another file's name. */
export function specialOnWindows(path: string): boolean {
  const device = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)/
  return path.split('/').some((name) => device.test(foldedName(name)) || /:|[. ]$|^[^.]{1,6}~\d+(\.|$)/.test(name))
}

/**
 * Whether a link at `path` points inside the same tree. A `..` after a name is refused, since that name could be
 * another link.
 */
export function linkStaysInside(path: string, target: string): boolean {
  const [, up = '', rest = ''] = /^(?:\.\/)?((?:\.\.\/)*)(.*?)\/?$/s.exec(target) ?? []
  return up.length / 3 < path.split('/').length && staysInside(rest)
}
