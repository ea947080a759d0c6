import { useEffect } from 'react'
import { create } from 'zustand'
import type { SuccessorChoice } from '../../src-main/team/relief-types.ts'
import { call } from '../kit/index.ts'

/** The successor chosen for each review or group. It is kept here, so that leaving the screen does not lose it. */
const useChoices = create<Record<string, SuccessorChoice>>(() => ({}))

/** As it stands now: a field that is left by a click on Approve has changed it since the last render. */
export const currentChoice = (key: string): SuccessorChoice => useChoices.getState()[key] ?? {}

export const setChoice = (key: string, choice: SuccessorChoice): void => useChoices.setState({ [key]: choice })

export const useLeftOutParts = (key: string): SuccessorChoice['leaveOut'] =>
  useChoices((choices) => choices[key]?.leaveOut)

/** Undefined until the core has suggested a successor for `relief`. Without one, each keeps its own profile. */
export function useChoice(key: string, relief: string | undefined): SuccessorChoice | undefined {
  useEffect(() => {
    if (useChoices.getState()[key]) return
    const suggestion = relief ? call('relief suggest', { id: relief }).catch(() => ({})) : Promise.resolve({})
    void suggestion.then((choice) => useChoices.getState()[key] ?? setChoice(key, choice))
  }, [key, relief])
  return useChoices((choices) => choices[key])
}
