import type { Progress } from '../../src-main/api/define-operation.ts'
import type { CoreReply } from '../../src-main/desktop/contract.ts'
import { bridge, listen } from './desktop.ts'

/** An operation refused or failed. The message is written for the person. */
export class CallError extends Error {
  readonly code: string
  /** The field of the input that is at fault, if one is. */
  readonly field: string | undefined

  constructor(code: string, message: string, field?: string) {
    super(message)
    this.code = code
    this.field = field
  }
}

/** The person said no, or cancelled: nothing to tell them. */
export const isDeclined = (error: unknown): boolean =>
  error instanceof CallError && ['unconfirmed', 'cancelled'].includes(error.code)

export interface RequestOptions {
  signal?: AbortSignal
  onProgress?(progress: Progress): void
  confirm?(preview: string): boolean | Promise<boolean>
}

const waiting = new Map<number, (reply: CoreReply) => void>()
let lastId = 0

listen((event) => {
  if ('id' in event) waiting.get(event.id)?.(event)
})

/** Performs an operation in the core, and returns its result as JSON text. */
export function request(
  kind: 'call' | 'query',
  name: string,
  input: object,
  options: RequestOptions = {},
): Promise<string> {
  const id = ++lastId
  const cancel = (): void => bridge.send({ kind: 'cancel', id })
  return new Promise<string>((resolve, reject) => {
    waiting.set(id, async (reply) => {
      if (reply.kind === 'result') resolve(reply.json)
      else if (reply.kind === 'error') reject(new CallError(reply.code, reply.message, reply.field))
      else if (reply.kind === 'progress') options.onProgress?.(reply.progress)
      else bridge.send({ kind: 'answer', id, agreed: (await options.confirm?.(reply.preview)) ?? false })
    })
    bridge.send({ kind, id, name, input: { ...input } })
    options.signal?.addEventListener('abort', cancel)
    if (options.signal?.aborted) cancel()
  }).finally(() => {
    waiting.delete(id)
    options.signal?.removeEventListener('abort', cancel)
  })
}
