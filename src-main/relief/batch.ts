import type { Baton } from '../catalog/baton.ts'
import { Refusal } from '../system/errors.ts'
import { findReliefs } from '../team/reliefs.ts'

/** A relief that stayed as it was while the others went ahead. */
export interface Refused {
  id: string
  predecessor: string | null
  refused: { code: string; message: string; plain: string }
}

export const isRefused = (result: object): result is Refused => 'refused' in result

/** Works on one relief after another. A refusal takes the place of that relief's result, and stops no other. */
export async function eachRelief<Result>(
  { store }: Baton,
  ids: string[],
  work: (id: string) => Promise<Result>,
): Promise<(Result | Refused)[]> {
  const results: (Result | Refused)[] = []
  for (const id of ids) {
    try {
      results.push(await work(id))
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      const predecessor = findReliefs(store, { id })[0]?.predecessor ?? null
      results.push({ id, predecessor, refused: { code: error.code, message: error.message, plain: error.plain } })
    }
  }
  return results
}

export function batchText<Result extends object>(
  results: (Result | Refused)[],
  text: (result: Result) => string,
): string {
  const refusal = ({ id, predecessor, refused }: Refused): string =>
    `Refused: relief ${id}${predecessor ? ` of ${predecessor}` : ''}. ${refused.message}`
  return results.map((result) => (isRefused(result) ? refusal(result) : text(result))).join('\n\n')
}
