import { useEffect } from 'react'
import { create } from 'zustand'
import type { SuccessorChoice } from '../../src-main/team/relief-types.ts'
import { call } from '../kit/index.ts'

/**
 * The successor for each review or group, whether the person changed it, and which requests they unticked. All are kept
 * here, so that leaving the screen loses none.
 */
const useChoices = create<Record<string, SuccessorChoice>>(() => ({}))
const useChanged = create<Record<string, boolean>>(() => ({}))
const useUnticked = create<Record<string, boolean>>(() => ({}))

/** As it stands now: a field that is left by a click on Approve has changed it since the last render. */
export const currentChoice = (key: string): SuccessorChoice => useChoices.getState()[key] ?? {}

export function setChoice(key: string, choice: SuccessorChoice): void {
  useChoices.setState({ [key]: choice })
  useChanged.setState({ [key]: true })
}

/** A request's own choice outranks its group's, once the person has changed it. */
export const choiceKey = (id: string, group: string): string => (useChanged.getState()[id] ? id : group)

export function useOwnChoice(id: string): SuccessorChoice | undefined {
  const isChanged = useChanged((changed) => changed[id])
  return useChoices((choices) => (isChanged ? choices[id] : undefined))
}

export const dropOwnChoice = (id: string): void => useChanged.setState({ [id]: false })

/** Which of several requests the person has unticked. */
export function useLeftOut(): { isIncluded(id: string): boolean; include(id: string, included: boolean): void } {
  const unticked = useUnticked()
  return { isIncluded: (id) => !unticked[id], include: (id, included) => useUnticked.setState({ [id]: !included }) }
}

export const useLeftOutParts = (key: string): SuccessorChoice['leaveOut'] =>
  useChoices((choices) => choices[key]?.leaveOut)

/** Undefined until the core has suggested a successor for `relief`. Without one, each keeps its own profile. */
export function useChoice(key: string, relief: string | undefined): SuccessorChoice | undefined {
  useEffect(() => {
    if (useChoices.getState()[key]) return
    const suggestion = relief ? call('relief suggest', { id: relief }).catch(() => ({})) : Promise.resolve({})
    void suggestion.then((choice) => useChoices.getState()[key] ?? useChoices.setState({ [key]: choice }))
  }, [key, relief])
  return useChoices((choices) => choices[key])
}
