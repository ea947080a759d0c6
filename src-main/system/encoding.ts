import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js'

/** Text as editors save it: UTF-8, or the UTF-16 of Windows PowerShell, without its byte order mark. */
export const decodeText = (bytes: Uint8Array): string => legacyHookDecode(bytes)

/** The encoding of a file that starts with a JSON object. */
export const jsonEncoding = (head: Uint8Array): string =>
  getBOMEncoding(head) ??
  ['utf-16le', 'utf-16be'].find((encoding) => /^\{[\s"]/.test(new TextDecoder(encoding).decode(head))) ??
  'utf-8'
