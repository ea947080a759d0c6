import { once } from 'node:events'
import type { Progress } from '../api/define-operation.ts'
import { Refusal } from '../system/errors.ts'
import { printable } from '../system/text.ts'

/** Half a surrogate pair, which a cut can leave in a transcript, crashes some readers of JSON. */
const wellFormed = (_key: string, value: unknown): unknown => (typeof value === 'string' ? value.toWellFormed() : value)

/** JSON leaves C1 controls raw, and some terminals obey them. */
export function printJson(value: unknown): void {
  const plain = JSON.stringify(value ?? null)
  const json = /\\ud[89a-f]/.test(plain) ? JSON.stringify(value, wellFormed) : plain
  process.stdout.write(`${json.replace(/[\x7f-\x9f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`)}\n`)
}

export function printText(stream: NodeJS.WriteStream, text: string): void {
  if (text !== '') stream.write(`${printable(text)}\n`)
}

export function printProgress({ label, done, total }: Progress): void {
  if (!process.stderr.isTTY) return
  const amount = total ? `${Math.floor((100 * done) / total)}%` : String(done)
  process.stderr.write(`\r${printable(label)} ${amount}\x1b[K`)
}

export function clearProgress(): void {
  if (process.stderr.isTTY) process.stderr.write('\r\x1b[K')
}

async function readKey(question: string): Promise<string> {
  const { stdin, stderr } = process
  stderr.write(question)
  stdin.setRawMode(true).resume()
  const [key] = await once(stdin, 'data')
  stdin.setRawMode(false).pause()
  stderr.write('\n')
  return String(key).toLowerCase()
}

const declined = (): Refusal => new Refusal('declined', 'Nothing was changed.')

async function askWithOneKey(packet: string): Promise<void> {
  const key = await readKey('\ny approves, p shows the packet, any other key cancels: ')
  if (key === 'y') return
  if (key !== 'p') throw declined()
  const { spawnSync } = await import('node:child_process')
  // A shell on Windows would look for the pager in this folder first.
  const wasPaged =
    process.platform !== 'win32' &&
    spawnSync(process.env.PAGER || 'less', { shell: true, input: printable(packet), stdio: ['pipe', 2, 'ignore'] })
      .status === 0
  if (!wasPaged) printText(process.stderr, packet)
  return askWithOneKey(packet)
}

/** For at most nine options. */
export async function askToChoose(question: string, options: string[]): Promise<number> {
  clearProgress()
  printText(process.stderr, options.map((option, index) => `${index + 1}  ${option}`).join('\n'))
  const index = Number(await readKey(`${question} [1-${options.length}] `)) - 1
  if (!options[index]) throw declined()
  return index
}

export async function askToConfirm(preview: string, more?: string): Promise<void> {
  clearProgress()
  printText(process.stderr, preview)
  if (!process.stdin.isTTY)
    throw new Refusal('unconfirmed', 'Nothing was changed. To go ahead, run it again with --yes.')
  if (more !== undefined) return askWithOneKey(more)
  const { createInterface } = await import('node:readline/promises')
  const prompt = createInterface({ input: process.stdin, output: process.stderr })
  const answer = await prompt.question('Go ahead? [y/N] ').catch(() => '')
  prompt.close()
  if (!/^y(es)?$/i.test(answer.trim())) throw declined()
}

export async function askSecret(question: string): Promise<string | undefined> {
  if (!process.stdin.isTTY) return undefined
  clearProgress()
  const { createInterface } = await import('node:readline/promises')
  // With no output, nothing that is typed is echoed.
  const prompt = createInterface({ input: process.stdin, terminal: true })
  process.stderr.write(`${question} `)
  const answer = await prompt.question('').catch(() => undefined)
  prompt.close()
  process.stderr.write('\n')
  return answer
}
