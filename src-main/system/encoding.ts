import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js'

/** Text as editors save it: UTF-8, or the UTF-16 of Windows PowerShell, without its byte order mark. */
export const decodeText = (bytes: Uint8Array): string => legacyHookDecode(bytes)

/** The encoding that a file's byte order mark names, for a file that is read as a stream. */
export const encodingOf = (head: Uint8Array): string => getBOMEncoding(head) ?? 'utf-8'
