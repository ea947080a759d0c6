import type { SettingsTable } from '../launch-settings.ts'

// OpenCode edits and runs commands unasked by default, and has no flag that makes it ask.
const askAlways = '{"edit":"ask","bash":"ask"}'
const askForCommands = '{"bash":"ask"}'

export const launchSettings: SettingsTable = {
  settings: {
    agent: { label: 'OpenCode agent', kind: 'one', flags: ['--agent'], accepts: (value) => value !== 'build' },
    permission: {
      label: 'Asks before',
      kind: 'one',
      flags: [],
      variable: 'OPENCODE_PERMISSION',
      choices: { [askAlways]: 'Edits and commands', [askForCommands]: 'Commands' },
    },
    auto: { label: 'Approves by itself', kind: 'switch', flags: ['--auto'] },
  },
  // The plugin of OpenCode 2 runs in a server, whose command line says nothing of the terminal's.
  isServer: (words) => words.includes('serve'),
  accessOf({ agent, permission, auto }) {
    if (agent?.[0] === 'plan') return 'read'
    if (permission?.[0]) return permission[0] === askAlways ? 'ask' : 'edit'
    return auto?.[0] ? 'all' : undefined
  },
  forAccess: {
    // A rule for edits here would override the plan agent's own, which denies them.
    read: { agent: ['plan'], permission: [askForCommands] },
    ask: { permission: [askAlways] },
    edit: { permission: [askForCommands] },
    all: {},
  },
}
