import { parse, type Word } from 'unbash'
import { commandFile, isCommand, promptMark } from '../agents/command.ts'
import { agents } from '../agents/index.ts'
import { findProfile } from '../agents/profiles.ts'
import { Refusal, UsageError } from '../system/errors.ts'
import { writeFileAtomic } from '../system/files.ts'
import { expandHome, type Machine, typedPath } from '../system/machine.ts'
import { splitWindowsCommandLine } from '../system/process-arguments.ts'

const badCommand = (message: string): UsageError => new UsageError(message, message, 'command')

const expands = ({ type, parts }: { type: string; parts?: readonly { type: string }[] }): boolean =>
  /Expansion|Substitution/.test(type) || (parts?.some(expands) ?? false)

/** No shell runs the command, so whatever only a shell understands is refused. */
function splitWords(line: string): string[] {
  const { commands, errors } = parse(line)
  const [first, ...others] = commands
  const node = first?.command
  if (node?.type === 'Command' && node.name && !errors?.length && !first?.background && others.length === 0) {
    const words = [node.name, ...node.args].filter((word): word is Word => word.type === 'Word' && !expands(word))
    if (words.length === node.args.length + 1 && node.prefix.length + node.redirects.length === 0)
      return words.map(({ value }) => value)
  }
  throw badCommand('Give one program and its arguments. For variables, pipes or redirection, name a script.')
}

/** Adding a name again replaces its command. */
export function addCommandProfile(machine: Machine, name: string, line: string, cwd: string): void {
  const holder = findProfile(machine, name)
  const isTarget = ['fresh', ...Object.keys(agents)].includes(name.toLowerCase())
  if (isTarget || (holder && !isCommand(holder))) {
    throw new Refusal('profile-exists', `The name "${name}" stands for another successor already.`, { field: 'name' })
  }
  const [program = '', ...args] = machine.platform === 'win32' ? splitWindowsCommandLine(line) : splitWords(line)
  if (!program || program.includes(promptMark)) throw badCommand('The command must start with a program.')
  // It runs in the successor's folder, where a relative path would name another program.
  const path = /[\\/]/.test(program) ? typedPath(machine, cwd, program) : program
  const prompt = args.some((word) => word.includes(promptMark)) ? [] : [promptMark]
  const words = [path, ...args.map((word) => expandHome(machine, word)), ...prompt]
  writeFileAtomic(commandFile(machine, holder?.name ?? name), JSON.stringify(words))
}
