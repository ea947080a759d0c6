/** A number for each uuid. A long session has hundreds of thousands, so only 64 bits of hash are kept of each. */
export class UuidTable {
  /** Rows of three: two halves of the hash, and the value, which is never 0. */
  #slots: Int32Array
  #rows = 256
  #size = 0
  /** A uuid is mostly looked up and then set, so the last one's row is kept, with its hash written in. */
  #sought: string | undefined
  #at = 0

  constructor(saved = '') {
    const rows = new Int32Array(new Uint8Array(Buffer.from(saved, 'base64')).buffer)
    this.#size = rows.length / 3
    while (this.#isCrowded) this.#rows *= 2
    this.#slots = tableOf(rows, this.#rows)
  }

  get(uuid: string): number | undefined {
    return this.#slots[this.#seek(uuid) + 2] || undefined
  }

  set(uuid: string, value: number): void {
    const at = this.#seek(uuid)
    if (this.#slots[at + 2] === 0) this.#size++
    this.#slots[at + 2] = value
    if (!this.#isCrowded) return
    this.#rows *= 4
    this.#slots = tableOf(this.#slots, this.#rows)
    this.#sought = undefined
  }

  save(): string {
    const slots = this.#slots
    const rows = new Int32Array(3 * this.#size)
    for (let from = 0, to = 0; from < 3 * this.#rows; from += 3) {
      if (slots[from + 2] !== 0) for (let part = 0; part < 3; part++) rows[to++] = slots[from + part] as number
    }
    return Buffer.from(rows.buffer).toString('base64')
  }

  get #isCrowded(): boolean {
    return 4 * this.#size > 3 * this.#rows
  }

  /** The loop avoids multiplying, because `Math.imul` is slow until V8 has fully optimised the code. */
  #seek(uuid: string): number {
    if (uuid === this.#sought) return this.#at
    let high = uuid.length
    let low = 0x1b873593
    for (let index = uuid.length - 1; index >= 0; index--) {
      high = ((((high >> 8) & 0xffffff) | (high << 24)) + low) ^ uuid.charCodeAt(index)
      low = ((low << 3) | ((low >> 29) & 7)) ^ high
    }
    // Ids that differ only in their first characters would otherwise crowd into one run of rows.
    low ^= Math.imul(high, 0x5bd1e995) >>> 8
    this.#sought = uuid
    this.#at = rowFor(this.#slots, this.#rows, high, low)
    return this.#at
  }
}

/** The row that holds this hash, else the free one where it belongs, into which the hash is written. */
function rowFor(slots: Int32Array, rows: number, high: number, low: number): number {
  for (let row = low & (rows - 1); ; row = (row + 1) & (rows - 1)) {
    const at = 3 * row
    if (slots[at + 2] === 0) {
      slots[at] = high
      slots[at + 1] = low
    }
    if (slots[at] === high && slots[at + 1] === low) return at
  }
}

function tableOf(from: Int32Array, rows: number): Int32Array {
  const slots = new Int32Array(3 * rows)
  for (let at = 0, { length } = from; at < length; at += 3) {
    const value = from[at + 2] as number
    if (value !== 0) slots[rowFor(slots, rows, from[at] as number, from[at + 1] as number) + 2] = value
  }
  return slots
}
