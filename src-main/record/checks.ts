import type { CheckKind } from '../agents/events.ts'
import { operandsOf, parseSteps, type Step } from './shell.ts'

const taskRunners =
  /^(?:npm|pnpm|yarn|bun|deno|make|just|task|mise|turbo|nx|cargo|go|mvnw?|gradlew?|dotnet|swift|mix|rake|rails|zig|composer|bazel|flutter|dart|vite|next)$/
const notRunning =
  /^(?:install|i|ci|add|remove|uninstall|get|view|info|init|new|update|ls|list|tasks|doc|why|rm|version|linters|help)$/
const interpreters = /^(?:node|python[\d.]*|ruby|bash|sh|tsx|php)$/
/** Options whose value is a package or a folder, and may well be called `test`. */
const choosesPackage = /^(?:--filter|-F|--workspace|-w|--prefix|--cwd|--dir|-C|-pl)$/

const programs: [CheckKind, RegExp][] = [
  [
    'tests',
    /^(?:jest|vitest|mocha|ava|pytest|unittest|tox|nox|rspec|phpunit|ctest|bats|playwright|cypress|gotestsum)$/,
  ],
  ['types', /^(?:tsc|tsgo|vue-tsc|mypy|pyright|flow|svelte-check)$/],
  [
    'lint',
    /^(?:eslint|biome|oxlint|ruff|flake8|pylint|rubocop|golangci-lint|staticcheck|shellcheck|stylelint|pre-commit)$/,
  ],
  ['build', /^(?:webpack|rollup|esbuild|ninja|xcodebuild|msbuild|javac|rustc)$/],
]

const tasks: [CheckKind, RegExp][] = [
  ['types', /^(?:type-?checks?|check[-:]types|types|tsc)(?::|$)/],
  ['tests', /^(?:tests?|e2e|spec|nextest|verify)(?:[:-]|$)|^:[\w:-]+:test$/],
  ['lint', /^(?:lint|clippy|vet|check|analyze)(?:[:-]|$)/],
  ['build', /^(?:build|compile|assemble|package)(?:[:-]|$)/],
]

const kindAmong = (table: [CheckKind, RegExp][], word: string): CheckKind | undefined =>
  table.find(([, pattern]) => pattern.test(word))?.[0]

/** A step that runs a check. */
export interface CheckStep extends Step {
  kind: CheckKind
  /** The words up to the task, such as `npm test`: what its runs of some files share with its runs of all. */
  suite: string
  /** The step names files or tests, so it shows nothing of the others. */
  partial: boolean
}

/** The kind of check that a step is, and how many of its words name that. */
function kindOf(step: Step): [CheckKind, number] | undefined {
  const { program, words } = step
  const operands = operandsOf(step, choosesPackage)
  const [first = ''] = operands
  const upTo = (kind: CheckKind | undefined, word: string): [CheckKind, number] | undefined =>
    kind && [kind, words.indexOf(word) + 1]
  if (words.some((word) => /^--(?:version|help|list)$/.test(word)) || notRunning.test(first)) return undefined
  if (taskRunners.test(program)) {
    if (program === 'make' && operands.length === 0) return ['build', 1]
    if (/^(?:go|cargo|dotnet)$/.test(program) && first === 'run') return undefined
    const found = operands.slice(0, 3).map((word) => upTo(kindAmong(tasks, word) ?? kindAmong(programs, word), word))
    return found.find(Boolean)
  }
  if (program === 'docker') {
    const inside = operands.slice(0, 6).find((word) => word === 'test' || kindAmong(programs, word))
    return first === 'build' ? ['build', 2] : inside ? upTo(kindAmong(programs, inside) ?? 'tests', inside) : undefined
  }
  if (program === 'node' && words.includes('--test')) return upTo('tests', '--test')
  if (program === 'node' && words.includes('--check')) return upTo('lint', '--check')
  const kind = kindAmong(programs, program)
  if (kind)
    return /^(?:format|fmt|show-\w+|open)$/.test(first)
      ? undefined
      : [kind, /^(?:run|test|check)$/.test(first) ? words.indexOf(first) + 1 : 1]
  const path = words[0] ?? ''
  const script = interpreters.test(program) ? first : path.includes('/') ? path : ''
  if (script === 'manage.py' && operands[1] === 'test') return upTo('tests', 'test')
  const isTest =
    /(?:^|[/._-])(?:tests?|spec)(?:[/._-]|$)/.test(script) && !/\s/.test(script) && !script.startsWith('/tmp/')
  return isTest ? upTo('tests', script) : undefined
}

const choosesTests =
  /^(?:--?(?:run|t|k|g|grep|filter|tests?|testNamePattern|testPathPatterns?|lf|only-changed)(?:=|$)|-Dtest=)/
const everything = /^(?:\.\/?|\.\/\.\.\.|\d+\w?|run)$/

/** With one of these, a test runner only lists its tests or its settings, or a task runner only its plan. */
const runsNothing =
  /(?:^| )(?:--(?:collect-?only|co|list-?tests|listTests|dry-?run|show-?[cC]onfig|print-config|fixtures|markers|setup-(?:only|plan)|init)|-list)(?:[ =]|$)|^(?:vitest|cargo nextest) list\b|^(?:make|just) (?:.* )?-n\b|^ctest .*-N\b/
/** With one of these, the tests are compiled at most. */
const onlyCompiles =
  /(?:^| )(?:--no-run|-D(?:skipTests|maven\.test\.skip)(?:=true)?|(?:-x|--exclude-task) :?test|-run[ =]\^\$)(?: |$)|^go test (?:.* )?-c(?: |$)/

export function asCheck(step: Step): CheckStep | undefined {
  const [named, length] = kindOf(step) ?? []
  const line = named ? [step.program, ...step.words.slice(1)].join(' ') : ''
  if (!named || runsNothing.test(line)) return undefined
  const kind = named === 'tests' && onlyCompiles.test(line) ? 'build' : named
  const rest = step.words.slice(length)
  const partial = rest.some((word, index) =>
    word.startsWith('-')
      ? choosesTests.test(word)
      : !everything.test(word) && !/^--?(?:tags|reporter|timeout|o|c|config)$/.test(rest[index - 1] ?? ''),
  )
  const suite = [step.program, ...step.words.slice(1, length)].filter((word) => word !== 'run').join(' ')
  return { ...step, kind, suite, partial }
}

/** The checks that a shell command runs. */
export const checksIn = (command: string): CheckStep[] => parseSteps(command).flatMap((step) => asCheck(step) ?? [])

/** The same for every run of a check, however it was wrapped or its output piped. */
export const nameOfCheck = ({ words, program }: CheckStep): string =>
  [program, ...words.slice(1)]
    .filter((word) => !/^(?:run|--|-v+|-q|--verbose|--silent|-count=\d+)$/.test(word))
    .join(' ')

/** Whether running it again is harmless: it neither rewrites files nor waits for changes. */
export const changesNothing = ({ words, suite }: CheckStep): boolean =>
  !/[:-](?:fix|watch|update|write)\b|^docker\b/.test(suite) &&
  !words.some((word) =>
    /^(?:--(?:fix|write|apply|watch|update|autocorrect|auto-correct|ui)|-(?:u|update|A|o)$|deploy$|publish$|install$)/.test(
      word,
    ),
  )
