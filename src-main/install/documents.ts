import type { z } from 'zod'
import { type DocumentName, readDocument, type Snapshot } from '../checkpoints/snapshot.ts'
import { type TravellingHandoff, travellingHandoffSchema } from '../handoff/travel.ts'
import { Refusal } from '../system/errors.ts'
import { type Holdings, holdingsSchema } from '../team/holdings.ts'
import type { Brief } from '../views/brief.ts'
import { briefSchema } from '../views/brief-schema.ts'

export interface Documents {
  brief: Brief
  holdings: Holdings | null
  handoff: TravellingHandoff | null
}

async function readChecked<T>(snapshot: Snapshot, name: DocumentName, schema: z.ZodType<T>): Promise<T> {
  const { data, error } = schema.safeParse((await readDocument(snapshot, name)) ?? null)
  if (!error) return data
  const [issue] = error.issues
  const place = issue?.path.length ? ` (at ${issue.path.join('.')})` : ''
  throw new Refusal('damaged-checkpoint', `The ${name} in this checkpoint cannot be used: ${issue?.message}${place}.`)
}

/** Baton's own JSON in a checkpoint that may come from anywhere. */
export async function readDocuments(snapshot: Snapshot): Promise<Documents> {
  return {
    brief: await readChecked(snapshot, 'brief', briefSchema),
    holdings: await readChecked(snapshot, 'seat', holdingsSchema.nullable()),
    handoff: await readChecked(snapshot, 'handoff', travellingHandoffSchema.nullable()),
  }
}
