import { useEffect, useState } from 'react'

/** `value`, once it has stayed the same for `pauseMs`: what to ask about while the person types. */
export function useSettled<Value>(value: Value, pauseMs = 150): Value {
  const json = JSON.stringify(value)
  const [settled, setSettled] = useState({ json, value })
  // biome-ignore lint/correctness/useExhaustiveDependencies: `json` stands for the value, whose identity may change
  useEffect(() => {
    const timer = setTimeout(() => setSettled({ json, value }), pauseMs)
    return () => clearTimeout(timer)
  }, [json, pauseMs])
  return settled.json === json ? value : settled.value
}
