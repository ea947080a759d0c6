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
      return await work({ signal: cancel.signal, onProgress: (now) => now.done < (now.total ?? 0) && setProgress(now) })
    } finally {
      setProgress(undefined)
    }
  }, [])

  const bar = progress && (
    <div className="inline muted" role="status">
      {progress.label}
      <progress className="grow" aria-label={progress.label} value={progress.done} max={progress.total} />
    </div>
  )
  return { bar, during }
}
