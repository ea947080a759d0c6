// No 0, 1, i, l or o: people read these aloud and type them.
const alphabet = '23456789abcdefghjkmnpqrstuvwxyz'

export function shortId(length: number): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(length)), (n) => alphabet[n % alphabet.length]).join('')
}
