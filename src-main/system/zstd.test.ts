import { buffer } from 'node:stream/consumers'
import { zstdCompressSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { decompressZstd } from './zstd.ts'

test('every Zstandard frame is unpacked, wherever the chunks are cut', async () => {
  const texts = ['first\n', 'x'.repeat(1 << 19), '', 'last\n']
  const packed = Buffer.concat(texts.map((text) => zstdCompressSync(text)))
  for (let cut = 0; cut <= packed.length; cut++) {
    const unpacked = await buffer(decompressZstd([packed.subarray(0, cut), packed.subarray(cut)]))
    expect(unpacked.toString() === texts.join(''), `cut at ${cut}`).toBe(true)
  }
})

test('bytes that are no frame are an error', async () => {
  const chunks = [Buffer.concat([zstdCompressSync('first\n'), Buffer.from('not a frame')])]
  await expect(buffer(decompressZstd(chunks))).rejects.toMatchObject({ code: expect.stringMatching(/^ZSTD_/) })
})
