import { agents } from '../agents/index.ts'

/** What Windows and macOS take a name to be: they ignore case, some invisible characters, streams and final dots. */
const folded = (name: string): string =>
  name
    .replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, '')
    .replace(/:.*$/s, '')
    .replace(/[. ]+$/, '')
    .toLowerCase()

/** Whether a relative path with forward slashes stays below its folder and out of `.git`, on every platform. */
export function staysInside(path: string): boolean {
  if (path.length > 4096 || /[\0\\]|^[a-z]:/i.test(path) || !path.isWellFormed()) return false
  return path.split('/').every((name) => !/^[. ]*$/.test(name) && !/^(\.git|git~\d+)$/.test(folded(name)))
}

/** Whether Windows would take some part of the path for a device or a stream, or for another file's name. */
export function specialOnWindows(path: string): boolean {
  const device = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)/
  return path.split('/').some((name) => device.test(folded(name)) || /:|[. ]$|^[^.]{1,6}~\d+(\.|$)/.test(name))
}

const settingsPaths = [
  '.husky',
  '.githooks',
  '.gitconfig',
  ...Object.values(agents).flatMap((agent) => agent.settingsPaths),
]

/** Whether an agent or git would take settings or hooks from this path, and so run what it says. */
export function holdsSettings(path: string): boolean {
  const whole = `/${path.split('/').map(folded).join('/')}/`
  return settingsPaths.some((part) => whole.includes(`/${part}/`))
}
