import { commandLine } from '../system/shell.ts'

/** The exit code by which the host says that it has no Baton. */
export const missingCode = 97

/** Where installers put Baton, Node and the agents, and last the shim, which is all that the app leaves. */
const usualFolders = [
  ...['.local/bin', '.npm-global/bin', '.bun/bin', '.volta/bin'].map((folder) => `$HOME/${folder}`),
  ...['/opt/homebrew/bin', '/usr/local/bin'],
  ...[`\${BATON_HOME:-\${XDG_DATA_HOME:-$HOME/.local/share}/baton}/bin`, '$HOME/Library/Application Support/Baton/bin'],
]

/**
 * `ssh` runs a command with a bare PATH, and without the variables that move an agent's folder. So the person's login
 * shell is asked for its own. It is one line with no `!`, for the sake of csh.
 */
const script = [
  'bare=$PATH',
  // The two marks tell the variables from whatever the start-up files print.
  'ask="echo; echo mark=from; echo export -p | /bin/sh; echo mark=to"',
  'own=$("$SHELL" -ilc "$ask" </dev/null 2>/dev/null | sed -n -e "/^mark=from$/,/^mark=to$/p" -e "/^mark=to$/q")',
  'command eval "$own" 2>/dev/null',
  `PATH="$PATH:$bare:${usualFolders.join(':')}"`,
  `command -v baton >/dev/null || exit ${missingCode}`,
  'exec baton "$@"',
].join('; ')

/** What the host's shell, whichever it is, must read to run `baton ARGS`. */
export const remoteCommand = (...args: string[]): string =>
  commandLine('linux', ['exec', '/bin/sh', '-c', script, 'sh', ...args])
