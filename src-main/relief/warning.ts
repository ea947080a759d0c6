export interface Warning {
  code: string
  message: string
  /** It only reports what Baton did about a difference, and needs no decision. */
  remark?: boolean
}

/** A warning for the window, which calls a session by its part in the relief. */
export const withoutId = (message: string, instance: string, part: 'old' | 'new'): string =>
  message.replaceAll(instance, (_, at) => `${at === 0 ? 'The' : 'the'} ${part} session`)
