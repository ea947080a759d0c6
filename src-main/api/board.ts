import { z } from 'zod'
import { agents } from '../agents/index.ts'
import { boardText } from '../board/board-text.ts'
import { isRunning } from '../catalog/liveness.ts'
import { Refusal } from '../system/errors.ts'
import { findOverlaps } from '../team/overlaps.ts'
import { findSession } from '../team/sessions.ts'
import { operation } from './define-operation.ts'

export const boardOperations = {
  board: operation({
    summary: 'Show every agent at work, joined or not, those that wait for you first',
    who: 'anyone',
    input: z.object({
      cached: z.boolean().default(false).describe('Answer from the index as it is, without reading what is new'),
    }),
    async run(baton, { cached }, { signal, progress }) {
      if (!cached) {
        await baton.catalog.refresh({ signal, progress })
        await (await import('../relief/bind.ts')).bindStartedSuccessors(baton)
      }
      const { readBoard } = await import('../board/board.ts')
      return { rows: await readBoard(baton), overlaps: findOverlaps(baton), now: baton.machine.now() }
    },
    text: boardText,
  }),

  overlaps: operation({
    summary: 'List the files that several running sessions have changed, from the index as it is',
    who: 'anyone',
    hidden: true,
    input: z.object({}),
    run: findOverlaps,
  }),

  terminal: operation({
    summary: "Go to a session's tmux pane, or else say where it runs",
    who: 'person',
    args: ['session'],
    input: z.object({ session: z.string().min(1).describe('The session') }),
    async run(baton, input, call) {
      const session = await findSession(baton, input.session, call.cwd)
      const { agent, pid, cwd, liveness } = session
      if (!isRunning(session) && liveness !== 'unknown')
        throw new Refusal('not-running', 'This session is not running. Resume it to get a terminal.')
      const { goToTerminal } = await import('../system/find-terminal.ts')
      return { ...(await goToTerminal(baton.machine, { pid, command: agents[agent].command, cwd })), pid, cwd }
    },
    text({ shown, place, line, pid, cwd }) {
      if (shown) return `Switched to its pane: ${place}.`
      const where = [place ? `It runs in ${place}` : 'No terminal was found for it', pid && `process ${pid}`, cwd]
      return `${where.filter(Boolean).join('; ')}.${line ? `\nTo attach: ${line}` : ''}`
    },
  }),
}
