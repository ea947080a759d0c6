import type { Command } from 'commander'

/** Each fits a line of 80 columns. `baton COMMAND --help` has the full summary. */
const everyday: Record<string, string> = {
  pass: 'Hand work to another account, agent, session or machine',
  sessions: "List every agent's sessions",
  search: 'Find what was said in any of them',
  resume: 'Go on with a session',
  status: 'Show who claims what, and files that two agents changed',
  orders: 'Approve beforehand the handovers that limits call for',
  setup: 'Connect Baton to your agents',
  doctor: 'Check that all is well',
}

/** A command that is in no group is listed in the last. */
const groups: Record<string, string> = {
  Handovers: 'relief packet handoff profiles presets',
  Reading: 'board brief show index terminal history whoami',
  Claims: 'claim release move break',
  Team: 'join lead rest wake note send inbox ack',
  Keeping: 'checkpoint checkpoints restore keep forget relocate',
  Machines: 'take export import imports sync device',
  Other: '',
}

/** The top-level help, on one screen. */
export function overview(program: Command): string {
  const names = program
    .createHelp()
    .visibleCommands(program)
    .map((command) => command.name())
  const placed = new Set(['help', ...Object.keys(everyday), ...Object.values(groups).join(' ').split(' ')])
  const row = ([label, text]: [string, string]): string => `  ${label.padEnd(11)}${text}`
  const rest = names.filter((name) => !placed.has(name)).join(' ')
  return [
    'Usage: baton [COMMAND] [--json]. Alone, it shows who is at work and what to do.',
    '',
    ...Object.entries(everyday)
      .filter(([name]) => names.includes(name))
      .map(row),
    '',
    ...Object.entries(groups).map(([group, own]) => row([group, own || rest])),
    '',
    "`baton COMMAND --help` lists a command's flags, and `baton -V` the version.",
    "The window is not in the npm package: run `npm start` in Baton's repository.",
    '',
  ].join('\n')
}
