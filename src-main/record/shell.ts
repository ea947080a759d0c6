import { posix } from 'node:path'
import { type Command, forEachChild, parse, type Statement, type SyntaxNode } from 'unbash'

/** One program that a shell command starts. */
export interface Step {
  /** Without quotes, and without what only wraps the program, such as `timeout 60` or `npx`. */
  words: string[]
  /** The program's name, without its folder. */
  program: string
  /** As written, with its variables and wrappers but no redirection. */
  text: string
  /** Where the command's own `cd` has led. Empty for the folder that the command started in. */
  folder: string
  /** Files that its output is sent to. */
  outputs: string[]
  /** The steps that its output is piped through. */
  filters: Step[]
  /** The step reads a pipe. */
  isFilter: boolean
  /** The command exits with 0 only if this step did. */
  decides: boolean
  /** The command does not wait for it. */
  background: boolean
}

/**
 * Only this much of a command is parsed. Longer ones are here-documents, and their start shows which file they write.
 */
const mostParsed = 100_000
/** Steps are compared with each other, so a command of very many would take long. */
const mostSteps = 200

/** Each takes options, some with a value, and then the program. */
const wrapper =
  /^(?:time|env|sudo|nice|nohup|command|timeout|gtimeout|rtk|npx|bunx|uvx|xvfb-run|(?:uv|poetry|pipenv|pdm|hatch) run|(?:pnpm|npm|yarn|bundle|mise) exec|python[\d.]* -m)(?= |$)/

function unwrapped(words: string[], depth = 0): string[] {
  const [found] = wrapper.exec([posix.basename(words[0] ?? ''), words[1] ?? ''].join(' ')) ?? []
  if (!found || depth > 8 || (found === 'command' && words[1] === '-v')) return words
  const rest = words.slice(found.split(' ').length)
  const start = rest.findIndex((word, index) => !/^(?:-|\w+=|[\d.]+[smh]?$)/.test(word) && rest[index - 1] !== '-u')
  return start < 0 ? words : unwrapped(rest.slice(start), depth + 1)
}

/** The state that a shell carries from one step to the next. */
interface Shell {
  folder: string
  pipefail: boolean
  errexit: boolean
}

type Context = Pick<Step, 'decides' | 'background'>

function stepsOfCommand(node: Command, shell: Shell, context: Context): Step[] {
  if (!node.name) return []
  const written = [node.name, ...node.args]
  const words = unwrapped(written.map((word) => (word.type === 'Word' ? word.value : word.text)))
  const [path = '', first = '', second = ''] = words
  const program = path.replace(/^.*[\\/]|\.(?:exe|cmd|bat)$/g, '')
  if (/^(?:ba|z)?sh$/.test(program) && /^-l?c$/.test(first))
    return stepsOfList(parse(second).commands, { ...shell }, context)
  if (program === 'cd' || program === 'pushd')
    shell.folder = /^(?:[/~$]|\w:)/.test(first) ? first : posix.join(shell.folder, first)
  if (program === 'set') {
    shell.pipefail ||= words.includes('pipefail') && first.startsWith('-')
    shell.errexit = /^[-+]\w*e/.test(first) ? first.startsWith('-') : shell.errexit
  }
  const outputs = node.redirects.flatMap((one) =>
    one.type === 'Redirect' && /^&?>[>|]?$/.test(one.operator) ? (one.target?.value ?? []) : [],
  )
  const text = [...node.prefix.filter((one) => one.type === 'Assignment'), ...written].map((one) => one.text).join(' ')
  return [{ words, program, text, folder: shell.folder, outputs, filters: [], isFilter: false, ...context }]
}

const exitsWithFailure = (node: SyntaxNode | undefined): boolean =>
  node?.type === 'Command' && node.name?.value === 'exit' && node.args[0]?.text !== '0'

function stepsOf(node: SyntaxNode, shell: Shell, context: Context): Step[] {
  const deciding = (decides: boolean): Context => ({ ...context, decides: context.decides && decides })
  if (node.type === 'Command') return stepsOfCommand(node, shell, context)
  if (node.type === 'Subshell') return stepsOfList(node.body.commands, { ...shell }, context)
  if (node.type === 'BraceGroup') return stepsOfList(node.body.commands, shell, context)
  if (node.type === 'Redirected') return stepsOf(node.command, shell, context)
  if (node.type === 'AndOr') {
    const lastOr = node.operators.findLastIndex(
      (one, index) => one === '||' && !exitsWithFailure(node.commands[index + 1]),
    )
    return node.commands.flatMap((one, index) => stepsOf(one, shell, deciding(lastOr < 0 || index > lastOr + 1)))
  }
  if (node.type === 'Pipeline') {
    const negated = node.prefixes.some(({ type }) => type === 'Negation')
    const last = node.commands.length - 1
    const stages = node.commands
      .slice(0, mostSteps)
      .map((one, index) => stepsOf(one, shell, deciding(!negated && (index === last || shell.pipefail))))
    for (const [index, stage] of stages.entries()) {
      for (const step of stage) {
        step.filters.push(...stages.slice(index + 1).flat())
        step.isFilter ||= index > 0
      }
    }
    return stages.flat()
  }
  // In a loop or a condition, no step's exit code is the command's.
  const steps: Step[] = []
  if (node.type !== 'Word' && node.type !== 'Function')
    forEachChild(node, (child) => void steps.push(...stepsOf(child, shell, deciding(false))))
  return steps
}

function stepsOfList(statements: readonly Statement[], shell: Shell, context: Context): Step[] {
  return statements.flatMap(({ command, background = false }, index) => {
    // `set -e` lets a failure inside `a && b` pass.
    const stops = index === statements.length - 1 || (shell.errexit && command.type !== 'AndOr')
    const decides = context.decides && stops && !background
    return stepsOf(command, shell, { decides, background: context.background || background })
  })
}

/** The programs that a command starts, in order. What is quoted, or in a here-document, is text and starts none. */
export function parseSteps(command: string): Step[] {
  const shell = { folder: '', pipefail: false, errexit: false }
  const steps = stepsOfList(parse(command.slice(0, mostParsed)).commands, shell, { decides: true, background: false })
  if (command.length <= mostParsed && steps.length <= mostSteps) return steps
  return steps.slice(0, mostSteps).map((step) => ({ ...step, decides: false }))
}

/** A step's arguments that are no options. `valued` names the options that take the next word. */
export function operandsOf({ words }: Step, valued?: RegExp): string[] {
  return words.slice(1).filter((word, index) => !word.startsWith('-') && !valued?.test(words[index] ?? ''))
}

export const inFolder = ({ folder }: Step, file: string): string =>
  /^(?:[/~$]|\w:)/.test(file) ? file : posix.join(folder, file)

const editsInPlace = ({ program, words }: Step): boolean =>
  /^(?:g?sed|perl)$/.test(program) && words.some((word) => /^-(?:[nrEpl0w]*i|-in-place)/.test(word))

/** The operands of `sed` or `perl`, without the script. macOS's `sed -i ''` has an empty one. */
function scriptedFiles(step: Step): string[] {
  const script = /^-(?:[a-z0]*e|f|-expression|-file)$/
  const operands = operandsOf(step, script).filter(Boolean)
  return step.words.some((word) => script.test(word) || word.startsWith('--expression=')) ? operands : operands.slice(1)
}

const device = /^(?:[\\/]dev[\\/].*|nul|\$null)$/i

/** Files that a step plainly writes, from the command's folder. What a script or a formatter writes cannot be told. */
export function filesWritten(step: Step): string[] {
  const { program, outputs } = step
  const operands = operandsOf(step)
  const moves = /^(?:mv|rm)$/.test(gitWords(step)[0] ?? program) && !step.words.includes('--cached')
  const named =
    (editsInPlace(step) && scriptedFiles(step)) ||
    (program === 'tee' && operands) ||
    (program === 'cp' && operands.slice(-1)) ||
    (program === 'touch' && operandsOf(step, /^-[dtr]$/)) ||
    // Only names with an extension count. A removed folder is usually build output.
    (moves && operands.filter((file) => /\w\.\w+$/.test(file))) ||
    []
  return [...named, ...outputs].filter((file) => !device.test(file)).map((file) => inFolder(step, file))
}

/** Files whose text a step prints. */
export function filesRead(step: Step): string[] {
  const isSed = step.program === 'sed' && !editsInPlace(step)
  const shows = /^(?:cat|head|tail|nl|bat|Get-Content)$/.test(step.program)
  return (isSed ? scriptedFiles(step) : shows ? operandsOf(step, /^-[nc]$/) : []).map((file) => inFolder(step, file))
}

/** Files that a step prints, searches, or shows the history of. */
export function filesLookedAt(step: Step): string[] {
  const searched = /^(?:e?grep|rg)$/.test(step.program)
    ? operandsOf(step, /^(?:-[ABCgtm]|--glob|--type|--include)$/).slice(1)
    : []
  const [verb = '', ...rest] = gitWords(step)
  const inHistory = /^(?:diff|show|log|blame)$/.test(verb) ? rest.map((word) => word.replace(/^[^-:][^:]*:/, '')) : []
  const named = [...searched, ...inHistory].filter((word) => /^[^-](?!.*\.\.).*\.[a-z]{1,5}$/.test(word))
  return [...filesRead(step), ...named.map((file) => inFolder(step, file))]
}

/** The words after `git` and its own options, such as `commit`, `-m` and the message. */
export function gitWords({ program, words }: Step): string[] {
  const start = words.findIndex(
    (word, index) => index > 0 && !word.startsWith('-') && !/^-[Cc]$/.test(words[index - 1] ?? ''),
  )
  return program === 'git' && start > 0 ? words.slice(start) : []
}

const looking =
  /^(?:cd|pwd|ls|tree|cat|bat|nl|head|tail|sed|awk|grep|egrep|rg|find|fd|wc|sort|uniq|cut|tr|jq|diff|stat|file|du|echo|printf|which|command|type|test|\[|true|sleep|date|ps|Get-\w+|Select-\w+)$/
const gitLooking =
  /^(?:status|log|diff|show|blame|grep|rev-parse|rev-list|ls-files|ls-tree|cat-file|merge-base|reflog|fetch)$/

/** Whether a step changes nothing. */
export function isReadOnlyStep(step: Step): boolean {
  if (
    filesWritten(step).length > 0 ||
    (step.program === 'find' && step.words.some((word) => /^-(?:delete|exec)/.test(word)))
  )
    return false
  const [verb = '', ...rest] = gitWords(step)
  const lists =
    /^(?:branch|remote|worktree|stash)$/.test(verb) && /^(?:list\b|-[arv]+$|--show-current|--list)/.test(rest.join(' '))
  const forge = /^(?:gh|glab) \w+ (?:view|list|diff|checks|status)\b/.test(step.words.join(' '))
  return (
    looking.test(step.program) || gitLooking.test(verb) || lists || forge || (verb === 'branch' && rest.length === 0)
  )
}

/** Matches the simplest read-only commands, which are most commands. They need no parsing. */
export const isPlainRead = (command: string): boolean =>
  /^(?:git (?:status|log|diff|show)|grep|rg|ls|cat|head|tail|sed -n(?! .*-i)) [^;&|>\n]*$/.test(command)
