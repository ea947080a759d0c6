/** In hex. Node's crypto is loaded only now, since that takes as long as reading a few megabytes of transcript. */
export const sha256 = (data: Uint8Array | string): string =>
  process.getBuiltinModule('node:crypto').hash('sha256', data)
