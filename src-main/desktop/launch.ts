import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

export interface LaunchArguments {
  demo: boolean
  /** Started at login: watch, but open no window. */
  hidden: boolean
  files: string[]
}

/** `args` is what follows the app itself. File managers on Linux pass a file as a URL. */
export function parseArguments(args: string[], cwd: string): LaunchArguments {
  return {
    demo: args.includes('--demo'),
    hidden: args.includes('--hidden'),
    files: args
      .filter((arg) => !arg.startsWith('-'))
      .map((arg) => (arg.startsWith('file://') ? fileURLToPath(arg) : resolve(cwd, arg))),
  }
}

/** An entry for the autostart folder of a Linux desktop, quoted as the Desktop Entry Specification asks. */
export function autostartEntry(argv: string[]): string {
  const quote = (word: string): string =>
    `"${word.replace(/["`$\\]/g, '\\$&')}"`.replaceAll('\\', '\\\\').replaceAll('%', '%%').replaceAll('\n', '\\n')
  return `[Desktop Entry]\nType=Application\nName=Baton\nExec=${argv.map(quote).join(' ')}\n`
}

/** Why Baton will not start at login, going by the login item as the system gives it back. */
export function loginFault(
  platform: NodeJS.Platform,
  item: { openAtLogin: boolean; status?: string; executableWillLaunchAtLogin?: boolean },
): string | undefined {
  if (platform === 'win32') {
    const starts = item.openAtLogin && item.executableWillLaunchAtLogin
    return starts ? undefined : 'Windows will not start Baton at login. Turn it on in Settings, Apps, Startup.'
  }
  const where = 'System Settings, General, Login Items'
  if (item.status === 'requires-approval') return `Baton will start at login once you allow it in ${where}.`
  return item.openAtLogin
    ? undefined
    : `macOS did not accept Baton as a login item, which can happen to an app that is not signed. Add it in ${where}.`
}
