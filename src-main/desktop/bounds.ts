import { readFileSync } from 'node:fs'
import { z } from 'zod'
import { decodeText } from '../system/encoding.ts'
import { writeFileAtomic } from '../system/files.ts'

export const smallest = { width: 900, height: 600 }

const boundsSchema = z.object({
  x: z.int().optional(),
  y: z.int().optional(),
  width: z.int().min(smallest.width),
  height: z.int().min(smallest.height),
  maximized: z.boolean(),
})
export type Bounds = z.infer<typeof boundsSchema>

interface Area {
  x: number
  y: number
  width: number
  height: number
}

const firstBounds: Bounds = { width: 1280, height: 820, maximized: false }
const gripPixels = 80

/** Where the window last stood, without its position if no display reaches there any more. */
export function readBounds(file: string, displays: Area[]): Bounds {
  try {
    const { x = Number.NaN, y = Number.NaN, ...size } = boundsSchema.parse(JSON.parse(decodeText(readFileSync(file))))
    const reachable = displays.some(
      (area) =>
        x + size.width > area.x + gripPixels &&
        x < area.x + area.width - gripPixels &&
        y >= area.y &&
        y < area.y + area.height - gripPixels,
    )
    return reachable ? { x, y, ...size } : size
  } catch {
    return firstBounds
  }
}

export function writeBounds(file: string, bounds: Bounds): void {
  try {
    writeFileAtomic(file, JSON.stringify(bounds))
  } catch {
    // A full disk must not keep the window from closing.
  }
}
