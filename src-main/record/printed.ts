import { stripVTControlCharacters } from 'node:util'
import type { Printed, ResultLine } from '../agents/events.ts'
import { clip } from '../system/text.ts'
import { resultIn } from './runners.ts'

const mostResults = 3
const longestLine = 300
const errorLength = 1500
const summaryLength = 600
/** Of a longer output, the start and the end are read. */
const mostRead = 200_000

/** The label that task runners put before each line: `[lint] `, `web test: `, `@shop/api:build: `. */
const taskLabel = /^(?:\[[a-z][\w:.-]*\] |[\w@./-]+[ :](?:test|lint|build|type-?check|check)[\w:-]*: )/
/** Lines that carry no result: a task runner's announcements, and the agent's placeholder for empty output. */
const saysNothing =
  /^(?:\s*$|[>$] |yarn run v|(?:Done|Finished)(?: in |$)|Exited with code 0|Shell cwd was reset|\(.*no (?:output|content)\)$)/
const exitCode =
  /^(?:[-=]* ?[\w -]{0,20}[ _-])?(?:exit|rc|status)(?:[ _-]?(?:code|status))?(?: ?[=:] ?| )(\d{1,3})[ =-]*$/i
const failedTest = /^\s*(?:--- FAIL|\(fail\)|FAIL\b|[●✕✗×✘] |\d+\) |_{3,} .* _{3,}$|---- .* ----$|# Unhandled error)/
const errorStart = /^\s*(?:panic:|Traceback|\w*Error\b|error\b|\[ERROR\]|Failures?:|Failed )/
/** An error further above the first failed test was logged by a test that passed. */
const causeReach = 15
const routine =
  /^\s*(?:$|ok\s|\?\s.*no test files|=== (?:RUN|PAUSE|CONT)|--- (?:PASS|SKIP)|PASS\b|\(pass\)|[✓✔] |test .* \.\.\. ok$)/

/**
 * How runners and hand-made scripts say that tests passed: a count, a tick, or a verdict. Gradle prints no more than
 * its verdict on the whole build.
 */
const testsPass =
  /\b[1-9]\d* (?:\w+ ){0,2}(?:pass|PASS|ok\b|OK\b)|\b[Pp]ass(?:ed)?:? +[1-9]|[✓✔✅]|(?:^|[\n:])[ \t]*(?:ok|OK|PASS(?:ED)?|[Pp]ass(?:ed)?)\b(?![.:]? +0\b|.*no tests to run)|\b(?:[Aa]ll|[Tt]ests?) (?:\w+ ){0,2}(?:pass|ok\b|OK\b|green)|\b(?:Tests run: |total: )[1-9]|\b[1-9]\d* (?:examples?|runs|tests?),|\b(?:DONE|Ran) [1-9]\d* tests?|Test Run Successful|BUILD SUCCESSFUL/
/** Every match of `testsPass` holds one of these, which are much quicker to look for. */
const mayShowPass = /ass|ASS|ok\b|OK|[✓✔✅]|green|ests?\b|total|example|runs|uccess|UCCESS/
/** A runner's own word that it found no test to run, which its closing verdict does not take back. */
const ranNoTests = /^Ran 0 tests|:test (?:NO-SOURCE|SKIPPED)/m
/** The summary lies within this many characters of the end, even with a table of coverage after it. */
const summaryReach = 20_000

function showsTestsPassing(output: string): boolean {
  const end = stripVTControlCharacters(output.slice(-summaryReach))
  return mayShowPass.test(end) && testsPass.test(end) && !ranNoTests.test(end)
}

/** An output as a terminal would leave it: no colours, and of a line that was redrawn only the last state. */
export function plainLines(output: string): string[] {
  const plain = stripVTControlCharacters(output).trimEnd()
  if (!plain.includes('\r')) return plain.split('\n')
  return plain.split(/\r?\n/).map((line) => line.slice(line.lastIndexOf('\r') + 1))
}

function withoutLabel(whole: string): string {
  const line = whole.length > 2 * longestLine ? whole.slice(0, 2 * longestLine) : whole
  // Nearly no line has one, and a test is quicker than a replacement.
  return taskLabel.test(line) ? line.replace(taskLabel, '') : line
}

/** From the first sign of a failure on, else the end of the output. Lines about what went well are left out. */
function errorIn(lines: string[], firstFailure: number): string {
  const named = lines.findIndex((line) => failedTest.test(line))
  const error = lines.findIndex((line, index) => index >= named - causeReach && errorStart.test(line))
  const signs = [named, error, firstFailure].filter((index) => index >= 0)
  // A runner may print the cause just before it names the test.
  const start = signs.length > 0 ? Math.max(0, Math.min(...signs) - 3) : Math.max(0, lines.length - 15)
  const telling = lines.slice(start, start + 400).filter((line) => !routine.test(line) && !saysNothing.test(line))
  return clip(telling.map((line) => clip(line, longestLine)).join('\n'), errorLength)
}

function commitsIn(command: string, output: string): Printed['commits'] {
  if (!command.includes('commit')) return undefined
  const reported = [...output.matchAll(/^\[[^\]\n]+ ([0-9a-f]{7,40})\] (.*)/gm)]
  // After `git commit -q`, a log of one line for each commit may follow.
  const logged = reported.length > 0 ? [] : [...output.matchAll(/^([0-9a-f]{7,40}) (?:\(.*?\) )?(.+)/gm)]
  const made = [...reported, ...logged.filter(([, , subject = '']) => command.includes(subject)).slice(0, 1)]
  return made.length > 0 ? made.map(([, sha = '', subject = '']) => ({ sha, subject: clip(subject, 200) })) : undefined
}

export const mayLink = (command: string): boolean =>
  /\b(?:gh|glab) (?:pr|mr|issue) (?:create|edit|comment)\b/.test(command)

function linksIn(command: string, output: string): string[] | undefined {
  if (!mayLink(command)) return undefined
  return output.match(/^https?:\/\/\S+\/(?:pull|issues|merge_requests)\/\d+/gm) ?? undefined
}

/** The first few and the last few, since a runner names what failed first and sums up last. */
function fewOf(results: ResultLine[]): ResultLine[] {
  return [...Map.groupBy(results, ({ runner, says }) => `${runner} ${says}`).values()].flatMap((group) =>
    group.length > mostResults ? [...group.slice(0, mostResults - 1), ...group.slice(-1)] : group,
  )
}

/** The facts in a command's output that a record needs. */
export function readPrinted(command: string, whole: string, failed: boolean): Printed {
  const output = whole.length > mostRead ? `${whole.slice(0, mostRead / 2)}\n${whole.slice(-mostRead / 2)}` : whole
  // A passing command with no pipe is proven by its exit code, so only the summary at the end of its output is read.
  const isPlainPass = !failed && output.length > summaryLength && !/[|;&\n]/.test(command.replaceAll('2>&1', ''))
  const read = isPlainPass ? output.slice(output.indexOf('\n', output.length - summaryLength) + 1) : output
  const labelled = plainLines(
    read.includes('Ran ') ? read.replace(/^(Ran \d+ tests? in .*)\r?\n\r?\nOK\b/gm, '$1 OK') : read,
  )
  const lines = labelled.map(withoutLabel)
  const found: ResultLine[] = []
  let firstFailure = -1
  lines.forEach((line, index) => {
    const result = resultIn(line)
    if (!result) return
    if (result.says === 'failed' && firstFailure < 0) firstFailure = index
    // Playwright lists failures directly above its count of passes. With no failure, that line is blank.
    if (result.runner === 'playwright' && result.says === 'passedSoFar' && lines[index - 1] === '')
      result.says = 'passed'
    found.push({ ...result, line: clip((labelled[index] ?? '').trim(), 200) })
  })
  const exitCodes = /\$\?|PIPESTATUS/.test(command)
    ? lines.flatMap((line) => exitCode.exec(line)?.[1] ?? []).map(Number)
    : []
  const isCut = output.startsWith('<persisted-output>') || /truncated\b.{0,20}$/.test(lines.at(-1) ?? '')
  // Copied, since V8 keeps a whole string alive for as long as any part of it.
  return structuredClone({
    lines: isCut ? -1 : lines.length === 1 && /^(?:\(|$)/.test(output.trim()) ? 0 : lines.length,
    quiet: lines.every((line) => saysNothing.test(line)) || undefined,
    results: found.length > 0 ? fewOf(found) : undefined,
    testsPassed: showsTestsPassing(output) || undefined,
    error: failed || firstFailure >= 0 || exitCodes.some(Boolean) ? errorIn(lines, firstFailure) : undefined,
    exitCodes: exitCodes.length > 0 ? exitCodes : undefined,
    commits: commitsIn(command, output),
    pushed:
      (command.includes('push') &&
        /^(?: [ +*] ?(?:\w+\.{2,3}\w+|\[new branch\]) +\S+ -> |Everything up-to-date)/m.test(output)) ||
      undefined,
    links: linksIn(command, output),
  })
}
