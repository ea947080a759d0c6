import type { SuccessorChoice } from '../../src-main/team/relief-types.ts'
import { readDraft, useDraft, useQuery, writeDraft } from '../kit/index.ts'

const open: SuccessorChoice = {}
const keyOf = (key: string): string => `successor:${key}`

/** What the person chose for a review or a group. It is a draft, so that leaving the review loses nothing. */
export const useOwnChoice = (key: string): SuccessorChoice | undefined =>
  useDraft<SuccessorChoice | undefined>(keyOf(key), undefined)[0]

/** As it stands now: a field that is left by a click on Approve has changed it since the last render. */
export const readOwnChoice = (key: string): SuccessorChoice | undefined => readDraft(keyOf(key))

/** With no choice, Baton's suggestion holds again. */
export const setChoice = (key: string, choice?: SuccessorChoice): void => writeDraft(keyOf(key), choice)

/** Undefined until the core has suggested a successor for `relief`. Without one, each keeps its own profile. */
export function useChoice(key: string, relief?: string): SuccessorChoice | undefined {
  const { data, error } = useQuery('relief suggest', relief ? { id: relief } : null, { live: false, keep: false })
  return useOwnChoice(key) ?? (relief && !error ? data : open)
}
