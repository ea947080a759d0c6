import type { SettingsTable } from '../launch-settings.ts'

// OpenCode edits and runs commands unasked by default, and has no flag that makes it ask.
export const askAlways = '{"edit":"ask","bash":"ask"}'
const askForCommands = '{"bash":"ask"}'

export const launchSettings: SettingsTable = {
  settings: {
    agent: { label: 'OpenCode agent', kind: 'one', flags: ['--agent'], accepts: (value) => value !== 'build' },
    permission: {
      label: 'Asks before',
      kind: 'one',
      flags: [],
      effect: 'ranks',
      choices: { [askAlways]: 'Edits and commands', [askForCommands]: 'Commands' },
    },
    auto: { label: 'Approves by itself', kind: 'switch', flags: ['--auto'], effect: 'allows' },
  },
  harmlessFlags: `-m --model -s --session -c --continue --fork --prompt --format --standalone --port --hostname --mini
    --print-logs --log-level`,
  // The plugin of OpenCode 2 runs in a server, whose command line says nothing of the terminal's.
  isServer: (words) => words.includes('serve'),
  recordsPermissions: true,
  accessOf({ agent, permission, auto }) {
    if (agent?.[0] === 'plan') return 'read'
    if (auto?.[0] || !permission?.[0]) return 'all'
    return permission[0] === askAlways ? 'ask' : 'edit'
  },
  forAccess: {
    read: { agent: ['plan'], permission: [askAlways], auto: [] },
    ask: { permission: [askAlways], auto: [] },
    edit: { permission: [askForCommands], auto: [] },
    all: { permission: [] },
  },
}
