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
