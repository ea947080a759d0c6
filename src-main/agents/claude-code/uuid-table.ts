/** A number for each uuid. A long session has hundreds of thousands, so only 64 bits of hash are kept of each. */
export class UuidTable {
  /** Rows of three: two halves of the hash, and the value, which is never 0. */
  #slots = new Int32Array(3 * 256)
  #size = 0
  #hashed = ''
  #high = 0
  #low = 0

  constructor(saved = '') {
    const rows = new Int32Array(new Uint8Array(Buffer.from(saved, 'base64')).buffer)
    this.#insertAll(rows)
  }

  get(uuid: string): number | undefined {
    this.#hash(uuid)
    return this.#slots[this.#find(this.#high, this.#low) + 2] || undefined
  }

  set(uuid: string, value: number): void {
    this.#hash(uuid)
    this.#insert(this.#high, this.#low, value)
  }

  save(): string {
    const slots = this.#slots
    const rows = new Int32Array(3 * this.#size)
    for (let from = 0, to = 0; from < slots.length; from += 3) {
      if (slots[from + 2] !== 0) for (let part = 0; part < 3; part++) rows[to++] = slots[from + part] as number
    }
    return Buffer.from(rows.buffer).toString('base64')
  }

  #hash(uuid: string): void {
    if (uuid === this.#hashed) return
    this.#hashed = uuid
    let high = 0x811c9dc5 | 0
    let low = 0x2545f491
    for (let index = 0; index < uuid.length; index++) {
      const code = uuid.charCodeAt(index)
      high = Math.imul(high ^ code, 0x01000193)
      low = Math.imul(low ^ code, 0x5bd1e995)
      low ^= low >>> 15
    }
    this.#high = high
    this.#low = low
  }

  /** The row that holds this hash, or the free one where it belongs. */
  #find(high: number, low: number): number {
    const slots = this.#slots
    const mask = slots.length / 3 - 1
    for (let row = low & mask; ; row = (row + 1) & mask) {
      const at = 3 * row
      if (slots[at + 2] === 0 || (slots[at] === high && slots[at + 1] === low)) return at
    }
  }

  #insert(high: number, low: number, value: number): void {
    const at = this.#find(high, low)
    if (this.#slots[at + 2] === 0) this.#size++
    this.#slots[at] = high
    this.#slots[at + 1] = low
    this.#slots[at + 2] = value
    if (this.#size * 4 > this.#slots.length) this.#grow(2 * this.#slots.length)
  }

  #grow(length: number): void {
    const rows = this.#slots
    this.#slots = new Int32Array(length)
    this.#size = 0
    this.#insertAll(rows)
  }

  #insertAll(rows: Int32Array): void {
    // Rows come in the order of their hashes, which would crowd into one run in a table that is still small.
    while (this.#size === 0 && this.#slots.length < 2 * rows.length)
      this.#slots = new Int32Array(2 * this.#slots.length)
    for (let at = 0; at < rows.length; at += 3) {
      if (rows[at + 2] !== 0) this.#insert(rows[at] as number, rows[at + 1] as number, rows[at + 2] as number)
    }
  }
}
