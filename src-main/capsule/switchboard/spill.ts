import { appendFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { encodingOf } from '../../system/encoding.ts'
import { damaged, notACapsule, pastLimit, refuseOverLimits, truncated } from '../refusals.ts'

const dataField = /"data"\s*:\s*"/
/** The longest run that could be the start of `dataField`. */
const lookBack = 64
const maxOutlineLength = 64 * 2 ** 20

async function* decodeStream(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined
  for await (const chunk of bytes) {
    decoder ??= new TextDecoder(encodingOf(chunk))
    yield decoder.decode(chunk, { stream: true })
  }
}

/** How much of `text`, the inside of a JSON string, can be taken now: up to its closing quote or an unfinished escape. */
function wholeLength(text: string): number {
  const stops = /["\\]/g
  for (let stop = stops.exec(text); stop; stop = stops.exec(text)) {
    stops.lastIndex = stop.index + (text[stop.index + 1] === 'u' ? 6 : 2)
    if (stop[0] === '"' || stops.lastIndex > text.length) return stop.index
  }
  return text.length
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/**
 * Parses JSON that may be larger than any string can be. Each `data` field is decoded from base64 into a file in
 * `folder`, and holds that file's number in the result.
 */
export async function parseSpilling(bytes: AsyncIterable<Uint8Array>, folder: string): Promise<unknown> {
  let outline = ''
  let text = ''
  let files = 0
  let spilled = 0
  /** The base64 that waits for a whole group of four, while inside a `data` field. */
  let digits: string | undefined

  function takeData(waiting: string): boolean {
    const length = wholeLength(text)
    const closed = text[length] === '"'
    const all = waiting + String(parse(`"${text.slice(0, length)}"`) ?? '').replace(/\s+/g, '')
    const usable = closed ? all.length : all.length - (all.length % 4)
    spilled += usable * 0.75
    refuseOverLimits(files, spilled)
    appendFileSync(spillFile(folder, files), all.slice(0, usable), 'base64')
    digits = closed ? undefined : all.slice(usable)
    text = text.slice(length + Number(closed))
    return closed
  }

  function takeOutline(): boolean {
    const field = dataField.exec(text)
    const length = field ? field.index : Math.max(0, text.length - lookBack)
    outline += text.slice(0, length) + (field ? `"data":${++files}` : '')
    text = text.slice(length + (field?.[0].length ?? 0))
    if (outline.length > maxOutlineLength)
      throw outline.includes('"capsule') ? pastLimit('64 MB of fields') : notACapsule()
    if (!field) return false
    writeFileSync(spillFile(folder, files), '', { mode: 0o600 })
    digits = ''
    return true
  }

  for await (const piece of decodeStream(bytes)) {
    text += piece
    while (digits === undefined ? takeOutline() : takeData(digits));
  }
  const whole = outline + text
  const json = digits === undefined ? parse(whole) : undefined
  if (json !== undefined) return json
  if (!/"capsule_version"|"session-capsule\//.test(whole)) throw notACapsule()
  throw digits === undefined && whole.trimEnd().endsWith('}') ? damaged('it is not valid JSON') : truncated()
}

export const spillFile = (folder: string, number: number): string => join(folder, `data-${number}`)
