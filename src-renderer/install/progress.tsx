import { type ReactNode, useCallback, useEffect, useRef, useState } from 'react'
import type { Progress } from '../../src-main/api/define-operation.ts'
import type { RequestOptions } from '../core/request.ts'

interface Watched {
  bar: ReactNode
  during<T>(work: (options: RequestOptions) => Promise<T>): Promise<T>
}

/** Shows a call's progress inside a dialog. Closing the dialog, or starting another call, cancels it. */
export function useProgress(): Watched {
  const [progress, setProgress] = useState<Progress>()
  const running = useRef<AbortController>(undefined)
  useEffect(() => () => running.current?.abort(), [])

  const during = useCallback(async <T,>(work: (options: RequestOptions) => Promise<T>): Promise<T> => {
    running.current?.abort()
    const cancel = new AbortController()
    running.current = cancel
    try {
      return await work({ signal: cancel.signal, onProgress: setProgress })
    } finally {
      setProgress(undefined)
    }
  }, [])

  return { bar: progress && <ProgressBar progress={progress} />, during }
}

export function ProgressBar({ progress: { label, done, total = 0 } }: { progress: Progress }): ReactNode {
  if (done >= total) return null
  return (
    <div className="inline muted" role="status">
      {label}
      <progress className="grow" aria-label={label} value={done} max={total} />
    </div>
  )
}
