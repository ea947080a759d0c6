import type { Call } from '../api/define-operation.ts'
import { operations, perform } from '../api/operations.ts'
import type { Baton } from '../catalog/baton.ts'
import { codeOf, messageOf, Refusal } from '../system/errors.ts'
import { homeFolder } from '../system/machine.ts'
import type { Changes } from './changes.ts'
import type { CoreReply, CoreRequest } from './contract.ts'
import { jsonForWindow, withoutCommands } from './wording.ts'

interface Running {
  cancel: AbortController
  answer?(agreed: boolean): void
}

const progressEveryMs = 100

/** Performs the window's requests as the person's. Returns the function that takes each request. */
export function serveWindow(
  baton: Baton,
  changes: Changes,
  reply: (reply: CoreReply) => void,
): (request: CoreRequest) => void {
  const running = new Map<number, Running>()

  function callFor(id: number, state: Running): Call {
    let shownAt = 0
    return {
      caller: { kind: 'person' },
      cwd: homeFolder(baton.machine),
      signal: state.cancel.signal,
      progress(progress) {
        if (!progress.code && baton.machine.now() - shownAt < progressEveryMs) return
        shownAt = baton.machine.now()
        reply({ kind: 'progress', id, progress })
      },
      confirm: (preview) =>
        new Promise((resolve, reject) => {
          state.answer = (agreed) => (agreed ? resolve() : reject(new Refusal('unconfirmed', 'Nothing was changed.')))
          if (state.cancel.signal.aborted) state.answer(false)
          else reply({ kind: 'confirm', id, preview })
        }),
    }
  }

  async function run({ kind, id, name, input }: Extract<CoreRequest, { name: string }>): Promise<void> {
    const state: Running = { cancel: new AbortController() }
    running.set(id, state)
    try {
      const { result } = await perform(baton, name, input, callFor(id, state)).finally(() => {
        if (kind === 'query' || input.dryRun || operations.get(name)?.effect === 'reads') return
        // Also after a failure, which may have done a part. The change goes out before the reply.
        changes.note({ team: true, files: true })
        changes.flush()
      })
      reply({ kind: 'result', id, json: jsonForWindow(name, result) })
    } catch (error) {
      const code = state.cancel.signal.aborted ? 'cancelled' : (codeOf(error) ?? 'failed')
      const refusal = error instanceof Refusal ? error : undefined
      reply({
        kind: 'error',
        id,
        code,
        message: withoutCommands(refusal?.plain ?? messageOf(error)),
        field: refusal?.field,
      })
    } finally {
      running.delete(id)
    }
  }

  return (request) => {
    if ('name' in request) return void run(request)
    const state = running.get(request.id)
    if (request.kind === 'cancel') state?.cancel.abort()
    state?.answer?.(request.kind === 'answer' && request.agreed)
  }
}
