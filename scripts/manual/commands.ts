import { operations } from '../../src-main/api/operations.ts'
import { buildProgram } from '../../src-main/cli/commands.ts'

const placeholder = (name) => name.toUpperCase()
const cell = (text) => text.replace(/[|<*]/g, '\\$&')

function describeCommand(program, name, { summary, who, tool }) {
  const command = name.split(' ').reduce((parent, word) => parent.commands.find((one) => one.name() === word), program)
  const args = command.registeredArguments.map((arg) => [placeholder(arg.name()) + (arg.variadic ? '…' : ''), arg])
  const usage = args.map(([label, { required }]) => (required ? label : `[${label}]`))
  const flags = command.options
    .filter(({ hidden, long }) => !hidden && long !== '--json')
    .map((flag) => [flag.flags.replace('<value>', 'VALUE'), flag])
  const rows = [...args, ...flags].map(([label, { description }]) => `| \`${label}\` | ${cell(description)} |`)
  return [
    `### \`${[name, ...usage].join(' ')}\`${who === 'person' ? ' ◆' : ''}`,
    `${cell(summary)}.${tool ? ` MCP tool: \`${tool}\`.` : ''}`,
    rows.length > 0 && ['| Takes | Meaning |', '|---|---|', ...rows].join('\n'),
  ].filter(Boolean)
}

/** The text of docs/commands.md: every command, with the help that the command line gives for it. */
export function commandReference() {
  const program = buildProgram('', operations, async () => {})
  const names = [...operations.keys()].filter((name) => !operations.get(name).hidden).sort()
  const groups = Map.groupBy(names, (name) => name.split(' ')[0])
  return `${[
    '<!-- Made from src-main/api by `npm run manual`. Change the text there. -->',
    '# Commands',
    "Every command follows `baton` and takes `--json`. [Command line](command-line.md) has an example, and the rules that they share.\nThose marked ◆ are yours alone: they are refused in an agent's shell, and are not MCP tools.",
    [...groups.keys()].map((word) => `[${word}](#${word})`).join(' · '),
    ...[...groups].flatMap(([word, own]) => [
      `## ${word}`,
      ...own.flatMap((name) => describeCommand(program, name, operations.get(name))),
    ]),
  ].join('\n\n')}\n`
}
