import type { Edit } from '../catalog/editors.ts'
import { isRunning, LivenessCheck } from '../catalog/liveness.ts'
import type { Store } from '../store/store.ts'
import { realPath } from '../system/files.ts'
import { isOneChain } from '../team/chain-sessions.ts'
import { isReplaced, nameEditor } from '../team/overlaps.ts'

/** A notice of those among the other editors that still run. Empty if none does. */
export function describeOthers(
  store: Store,
  own: string,
  { file, inner }: { file: string; inner: string },
  edits: Edit[],
): string[] {
  const check = new LivenessCheck(store.machine)
  const others = [...new Map(edits.map((edit) => [edit.session, edit])).values()].filter(
    ({ agent, session }) =>
      isRunning(check.of({ agent, id: session, lastRecordAt: 0 })) &&
      !isReplaced(store, session) &&
      !isOneChain(store, [own, session]),
  )
  const names = others.map(
    ({ agent, session, path }) =>
      `${nameEditor(store, { agent, id: session })}, in ${realPath(path) === file ? 'this checkout' : 'another worktree'}`,
  )
  const advice =
    'Your edit is not blocked. Keep their changes, read the file again before you rewrite it, and tell the person.'
  return names.length > 0 ? [`Baton: ${inner} is also being edited by ${names.join('; ')}. ${advice}`] : []
}
