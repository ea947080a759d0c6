import { z } from 'zod'
import { operation } from './define-operation.ts'

const indented = (text: string): string => text.replace(/^/gm, '  ')

export const containerOperations = {
  'device create': operation({
    summary: 'Let a cloud container send its sessions to your machines, and print what its environment needs',
    who: 'person',
    args: ['name'],
    input: z.object({
      name: z.string().trim().min(1).max(64).describe('What to call the container'),
      store: z.string().trim().min(1).optional().describe("The sync store's address in the container, if it differs"),
    }),
    async run({ store, machine }, { name, store: target }, call) {
      const address = target
        ? await (await import('../sync/use.ts')).readTarget(machine, call.cwd, { target })
        : undefined
      const container = await (await import('../sync/containers.ts')).createContainer(store, name, address)
      return { ...container, unsent: await (await import('../sync/round.ts')).flushIfOn(store, call) }
    },
    text: ({ name, variable, install, files, target, needs, unsent }) =>
      [
        "Add this to the environment's variables. It is not shown again:",
        `BATON_DEVICE=${variable}`,
        'Add this to its set-up script, with the git URL or the packed file from which you install Baton:',
        indented(install),
        ...files.flatMap(({ path, text }) => [
          `Commit this in the repository's ${path}. It does nothing where the variable is not set:`,
          indented(text),
        ]),
        `Each turn is then sent through ${target}. ${needs} Whoever reads the variable can send as ${name}, and can read only what you push to it.`,
        ...(unsent ? [`${unsent} Baton will try again.`] : []),
      ].join('\n\n'),
  }),
}
