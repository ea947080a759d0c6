import type { Store } from '../store/store.ts'
import { findRivals, listClaims } from '../team/claims.ts'
import { listInstances } from '../team/instances.ts'

/** Each query gives a sentence for every row that breaks a rule. */
const rules = [
  `SELECT 'A row of ' || "table" || ' refers to a missing row of ' || parent || '.' AS fault FROM pragma_foreign_key_check`,
  `SELECT id || ' was replaced, and still holds ' || target || '.' AS fault
   FROM claims JOIN instances ON id = holder WHERE state = 'replaced'`,
  `SELECT lead || ' is ' || state || ', and holds the lead of ' || name || '.' AS fault
   FROM members JOIN instances ON id = lead WHERE state = 'resting' OR successor IS NOT NULL`,
  `SELECT 'Message ' || messages.id || ' is left with ' || holder || ', which was replaced.' AS fault
   FROM messages JOIN instances ON instances.id = holder WHERE acknowledged_at IS NULL AND successor IS NOT NULL`,
  `SELECT 'Note ' || notes.id || ' is left with ' || holder || ', which was replaced.' AS fault
   FROM notes JOIN instances ON instances.id = holder WHERE successor IS NOT NULL`,
  `SELECT id || ' is ' || state || ', which does not fit its successor.' AS fault
   FROM instances WHERE (state = 'replaced') != (successor IS NOT NULL OR elsewhere IS NOT NULL)`,
  `SELECT 'Relief ' || reliefs.id || ' waits for ' || predecessor || ', which was replaced.' AS fault
   FROM reliefs JOIN instances ON instances.id = predecessor WHERE reliefs.state = 'requested' AND instances.state = 'replaced'`,
  `SELECT 'Relief ' || id || ' was approved, and does not say what it moved.' AS fault
   FROM reliefs WHERE state = 'approved' AND (moved IS NULL OR sequence IS NULL)`,
]

/** Where a claim has two holders, or a relief is half done, a sentence for each place. */
export function verifyTeam(store: Store): string[] {
  return store.read(() => {
    const doubles = listInstances(store).flatMap((instance) =>
      listClaims(store, instance.id).flatMap((claim) =>
        Object.values(findRivals(store, instance, claim))
          .flat()
          .filter(({ holder }) => holder > instance.id)
          .map(({ holder, target }) => `${instance.id} holds ${claim.target}, and ${holder} holds ${target}.`),
      ),
    )
    return [...doubles, ...rules.flatMap((sql) => store.all<{ fault: string }>(sql).map(({ fault }) => fault))]
  })
}
