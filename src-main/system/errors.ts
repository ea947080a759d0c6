/** Something Baton will not or cannot do. The message names the cause, and is shown to the caller as it is. */
export class Refusal extends Error {
  readonly code: string
  /** For the window, where the message itself names flags or fields. */
  readonly plain: string
  /** The field of the operation's input that is at fault. A form shows the message there. */
  readonly field: string | undefined

  constructor(code: string, message: string, options?: ErrorOptions & { plain?: string; field?: string }) {
    super(message, options)
    this.plain = options?.plain ?? message
    this.field = options?.field
    this.code = code
  }
}

/** The call itself is malformed: exit code 2 on the command line. */
export class UsageError extends Refusal {
  constructor(message: string, plain?: string, field?: string) {
    super('usage', message, { plain, field })
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** The `code` of a refusal, a system error (`ENOENT`) or an SQLite error (`SQLITE_BUSY`). */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null)?.code
  return typeof code === 'string' ? code : undefined
}
