const keys = /\b(?:sk-ant-[\w-]{20,}|gh[pousr]_[A-Za-z0-9]{36,}|AKIA[0-9A-Z]{16})/g

/** Replaces each likely secret with `[redacted]`. */
export function redact(text: string): string {
  return text.replace(keys, '[redacted]')
}
