import { existsSync } from 'node:fs'
import { z } from 'zod'
import { shimFile } from '../agents/shim.ts'
import type { BoardRow } from '../board/board.ts'
import { boardText } from '../board/board-text.ts'
import type { Baton } from '../catalog/baton.ts'
import { listOrders } from '../orders/orders.ts'
import { listRecentSteps, ordersText, viewOrder } from '../orders/view.ts'
import { quote } from '../system/shell.ts'
import { boardOperations } from './board.ts'
import { operation } from './define-operation.ts'

interface NextStep {
  command: string
  does: string
}

/** The one command that is most likely wanted now. */
async function suggestNextStep(baton: Baton, rows: BoardRow[]): Promise<NextStep> {
  const { machine } = baton
  const stopped = rows.filter(({ relief, state, needsPerson }) => relief ?? (state === 'limit' && needsPerson))
  const limited = stopped.filter(({ state }) => state === 'limit')
  if (limited.length > 1) {
    return { command: 'baton relief approve-all --cause usage-limit --profile NAME', does: 'moves those at a limit' }
  }
  const first = limited[0] ?? stopped[0]
  if (first) {
    const name = quote(machine.platform, first.session ?? first.instance ?? '')
    return { command: `baton pass ${name}`, does: 'hands its work over, after a review' }
  }
  if ((await import('../relief/resets.ts')).listResets(baton).length > 0) {
    return { command: 'baton relief resets', does: 'lists the agents whose limit has reset' }
  }
  if (!existsSync(shimFile(machine))) return { command: 'baton setup', does: 'connects Baton to your agents' }
  return rows.length > 0
    ? { command: 'baton pass', does: "hands a session's work over, when you need that" }
    : { command: 'baton sessions', does: 'lists the earlier sessions' }
}

export const frontOperations = {
  front: operation({
    summary: 'What `baton` alone shows: the board, and the next command to run',
    who: 'anyone',
    hidden: true,
    input: z.object({}),
    async run(baton, _input, call) {
      const board = await boardOperations.board.run(baton, { cached: false }, call)
      const orders = listOrders(baton.store).map((order) => viewOrder(baton.store, order))
      return { ...board, orders, steps: listRecentSteps(baton), next: await suggestNextStep(baton, board.rows) }
    },
    text: (front) =>
      [
        ordersText(front.orders, front.steps),
        boardText(front),
        `Next: \`${front.next.command}\` ${front.next.does}.\n\`baton --help\` lists the commands.`,
      ]
        .filter(Boolean)
        .join('\n\n'),
  }),
}
