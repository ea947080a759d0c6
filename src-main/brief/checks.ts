import type { Check } from './brief.ts'

type Kind = Check['kind']

const wrappers =
  /^(?:\w+=\S*\s+|(?:time|env|sudo|npx|bunx|xvfb-run|(?:uv|poetry|pipenv|pdm) run|(?:pnpm|npm|bundle) exec|python3? -m)\s+(?:-\S+\s+)*|timeout\s+\S+\s+)+/
const runners =
  /^(?:npm|pnpm|yarn|bun|deno|make|just|task|mise|turbo|nx|cargo|go|mvnw?|gradlew?|dotnet|swift|mix|rake|zig|composer|bazel|flutter|dart|vite|next|docker)$/
const notRunning = /^(?:install|i|ci|add|remove|uninstall|get|view|info|init|new|update|ls|list)$/
const interpreters = /^(?:node|python3?|ruby|bash|sh|tsx|php)$/

/** Most commands are like this, and need not be taken apart. */
const onlyLooks = /^(?:git|grep|rg|ls|cat|find|sed|head|tail|echo) [^;|&\n]*$/

const programs: [Kind, RegExp][] = [
  ['tests', /^(?:jest|vitest|mocha|ava|pytest|unittest|tox|nox|rspec|phpunit|ctest|bats|playwright|cypress)$/],
  ['types', /^(?:tsc|tsgo|vue-tsc|mypy|pyright|flow|svelte-check)$/],
  ['lint', /^(?:eslint|biome|oxlint|ruff|flake8|pylint|rubocop|golangci-lint|shellcheck|stylelint|pre-commit)$/],
  ['build', /^(?:webpack|rollup|esbuild|ninja|xcodebuild)$/],
]

const tasks: [Kind, RegExp][] = [
  ['types', /^(?:type-?checks?|check[-:]types|types|tsc)(?::|$)/],
  ['tests', /^(?:tests?|e2e|spec|nextest|verify)(?:[:-]|$)/],
  ['lint', /^(?:lint|clippy|vet|check|analyze)(?:[:-]|$)/],
  ['build', /^(?:build|compile|assemble|package)(?:[:-]|$)/],
]

const kindAmong = (table: [Kind, RegExp][], word: string): Kind | undefined =>
  table.find(([, pattern]) => pattern.test(word))?.[0]

function kindOf(step: string): Kind | undefined {
  const [path = '', ...args] = step.replace(wrappers, '').split(/\s+/)
  const program = path.slice(path.lastIndexOf('/') + 1)
  const words = args.filter((word) => !word.startsWith('-'))
  if (args.some((word) => ['--version', '--help'].includes(word)) || notRunning.test(words[0] ?? '')) return undefined
  if (runners.test(program)) {
    const kinds = words.slice(0, 3).map((word) => kindAmong(tasks, word) ?? kindAmong(programs, word))
    return kinds.find(Boolean) ?? (program === 'make' && words.length === 0 ? 'build' : undefined)
  }
  if (program === 'node' && args.includes('--test')) return 'tests'
  if (program === 'node' && args.includes('--check')) return 'lint'
  const script = interpreters.test(program) ? (words[0] ?? '') : path.includes('/') ? path : ''
  const isTest =
    /(?:^|[/._-])(?:tests?|spec)(?:[/._-]|$)/.test(script) || (script === 'manage.py' && words[1] === 'test')
  return kindAmong(programs, program) ?? (isTest ? 'tests' : undefined)
}

export interface CheckRun {
  kind: Kind
  /** The same for every run of this check, however its output was piped. */
  name: string
  /** Whether the command's exit status is the check's own, which it is not in `npm test | tail`. */
  decides: boolean
}

/** A command's steps, with the operators between them at odd places. What is quoted or in a here-document is no step. */
function stepsOf(command: string): string[] {
  return command
    .replace(/<<-?\s*(['"]?)(\w+)\1([^\n]*)[\s\S]*?\n\s*\2\b/g, '$3')
    .replace(/"(?:[^"\\]|\\.)*"|'[^']*'/g, (quoted) => quoted.replace(/[\s;|&>]/g, '_'))
    .replace(/\s\d?>&\d|\\\n|[()]/g, '')
    .replaceAll('&>', '>')
    .replace(/[\s;]+$/, '')
    .split(/(&&|\|\||[;|&\n])/)
}

const redirection = /\s\d?>>?\s*(\S+)/g
const scratch = /^(?:[/~$-]|.*\.(?:log|out|tmp)$)/

/** Project files that a command plainly writes, as it names them. What a script or formatter writes cannot be told. */
export function writesIn(command: string): string[] {
  if (!/>|\b(?:sed|perl|tee)\b/.test(command)) return []
  const files = stepsOf(command).flatMap((step) => {
    const inPlace = /^\s*(?:(?:sed|perl)\s(?:.*\s)?-[a-zA-Z]*i|tee\s)/.test(step)
    const last = step.replace(redirection, '').trim().split(/\s+/).at(-1) ?? ''
    return [...(inPlace ? [last] : []), ...[...step.matchAll(redirection)].map(([, file = '']) => file)]
  })
  return files.map((file) => file.replace(/^['"]|['"]$/g, '')).filter((file) => file !== '' && !scratch.test(file))
}

/** The checks that a shell command runs. */
export function checksIn(command: string): CheckRun[] {
  if (onlyLooks.test(command)) return []
  const parts = stepsOf(command)
  const harmless = command.includes('pipefail') ? ['&&', '|'] : ['&&']
  const lastMask = parts.findLastIndex((part, index) => index % 2 === 1 && !harmless.includes(part))
  return parts.flatMap((part, index) => {
    const name = part.replace(redirection, '').trim()
    const kind = index % 2 === 0 ? kindOf(name) : undefined
    return kind ? { kind, name, decides: index > lastMask && parts[index - 1] !== '||' } : []
  })
}
