import { resolve } from 'node:path'
import { z } from 'zod'
import type { Baton } from '../catalog/baton.ts'
import { oneLine } from '../system/text.ts'
import { resumeInstalled } from './arrival.ts'
import { type Call, operation } from './define-operation.ts'
import { installFields, launchField, namedSession, yesField } from './fields.ts'

const passphraseFile = z.string().min(1).optional().describe('Take the passphrase from the first line of this file')
/**
 * A passphrase from the window. The command line has no such flag, because other programs can read a process's
 * arguments.
 */
const typed = z.string().optional().describe('The passphrase, as the window gives it')

const exportInput = z.object({
  session: z.string().min(1).optional().describe("A session or a checkpoint. An agent's own session by default"),
  output: z.string().min(1).meta({ short: 'o', description: 'The file to write' }),
  subagents: z.boolean().default(true).describe("Carry the subagents' files"),
  format: z.enum(['baton', 'switchboard']).default('baton').describe("The capsule's format"),
  passphrase: z.boolean().default(false).describe('Seal it with a passphrase, from BATON_PASSPHRASE or else asked for'),
  passphraseFile,
  recipient: z.array(z.string()).optional().describe('Seal it to this age public key. May be repeated'),
  yes: yesField,
})

const importInput = z.object({
  file: z.string().min(1).describe("A capsule: Baton's or Switchboard's"),
  cwd: z.string().min(1).optional().describe('The folder in which the session goes on. Found by project if not given'),
  work: z.boolean().default(true).describe('Apply the uncommitted work'),
  consult: z.boolean().default(false).describe('Make it readable and searchable, and install nothing'),
  passphraseFile,
  identity: z.string().min(1).optional().describe('An age identity file that opens it'),
  resume: z.boolean().default(false).describe('Then approve its arrival and resume it'),
  launch: launchField,
  ...installFields,
})

async function runExport(baton: Baton, input: z.output<typeof exportInput> & Typed, call: Call) {
  const [{ exportCapsule }, { chooseSealer }] = await Promise.all([
    import('../capsule/export.ts'),
    import('../capsule/keys.ts'),
  ])
  const name = namedSession(input.session, call)
  const seal = await chooseSealer(baton.machine, input, call)
  const confirm = input.yes ? undefined : call.confirm
  return exportCapsule(baton, name, { ...input, file: resolve(call.cwd, input.output), seal, confirm }, call)
}

async function runImport(baton: Baton, input: z.output<typeof importInput> & Typed, call: Call) {
  const [{ importCapsule }, { readUnsealKeys }] = await Promise.all([
    import('../install/from-capsule.ts'),
    import('../capsule/keys.ts'),
  ])
  const options = {
    ...input,
    cwd: input.cwd && resolve(call.cwd, input.cwd),
    near: call.cwd,
    keys: readUnsealKeys(baton.machine, input, call),
    confirm: input.yes ? undefined : call.confirm,
  }
  const imported = await importCapsule(baton, resolve(call.cwd, input.file), options, call)
  return imported.dryRun || !input.resume ? imported : resumeInstalled(baton, imported, input.launch, call)
}

type Typed = { typed?: string }

export const capsuleOperations = {
  export: operation({
    summary: 'Write a session or a checkpoint to one file that can travel',
    who: 'anyone',
    args: ['session'],
    input: exportInput,
    run: runExport,
    text: ({ text }) => text,
  }),

  import: operation({
    summary: 'Preview a capsule, then install it',
    who: 'person',
    args: ['file'],
    input: importInput,
    run: runImport,
    text: ({ text }) => text,
    // A dry run does not fail for a missing folder, since the real import asks for one.
    failed: (result) => result.dryRun && result.refusal !== null && result.refusal.code !== 'no-folder',
  }),

  imports: operation({
    summary: 'List what was imported, received or restored, newest first',
    who: 'anyone',
    input: z.object({}),
    run: async ({ store }) => (await import('../install/imports.ts')).listImports(store),
    text: (imports) =>
      imports
        .map(({ id, at, state, nativeId, sender, title }) =>
          [id, new Date(at).toISOString().slice(0, 16), state.padEnd(7), nativeId, `from ${sender}`, title ?? ''].join(
            '  ',
          ),
        )
        .join('\n') || 'Nothing was imported.',
  }),

  'imports undo': operation({
    summary: 'Put back what an import changed',
    who: 'person',
    args: ['id'],
    input: z.object({
      id: z.string().min(1).optional().describe("The import's id, or its session's. The newest by default"),
    }),
    async run(baton, { id }) {
      const { findImport } = await import('../install/imports.ts')
      const undone = await (await import('../install/undo.ts')).undoInstall(baton, () => findImport(baton.store, id))
      const heading = `Undid ${undone.kept.length > 0 ? 'part of ' : ''}import ${undone.id}.`
      return { ...undone, text: `${heading}\n${undone.text}`.trim() }
    },
    text: ({ text }) => text,
  }),

  'imports pending': operation({
    summary: 'List the uncommitted work that arrived and has not been applied',
    who: 'anyone',
    input: z.object({}),
    run: async ({ store }) => (await import('../install/pending.ts')).checkPendingWork(store),
    text: (waiting) =>
      waiting
        .map(({ checkpoint, title, cwd, blocked, needsFetch }) =>
          [
            `${checkpoint}  ${oneLine(title ?? 'Untitled')}, for ${cwd}`,
            `  ${blocked ?? 'It is ready.'}`,
            `  To apply it: baton restore ${checkpoint}${needsFetch ? ' --fetch' : ''}`,
          ].join('\n'),
        )
        .join('\n') || 'No work is waiting.',
  }),

  'imports dismiss': operation({
    summary: 'Stop listing work that waits. Its checkpoint stays',
    who: 'person',
    args: ['checkpoint'],
    input: z.object({ checkpoint: z.string().min(1).describe('A checkpoint from `baton imports pending`') }),
    run: async ({ store }, { checkpoint }) => ({
      checkpoint: (await import('../install/pending.ts')).dismissPendingWork(store, checkpoint),
    }),
    text: ({ checkpoint }) =>
      `Dismissed. While the checkpoint is kept, \`baton restore ${checkpoint}\` still applies it.`,
  }),

  'export-typed': operation({
    summary: 'Export, with a passphrase that was typed in the window',
    who: 'person',
    hidden: true,
    input: exportInput.extend({ typed }),
    run: runExport,
  }),

  'import-typed': operation({
    summary: 'Import, with a passphrase that was typed in the window',
    who: 'person',
    hidden: true,
    input: importInput.extend({ typed }),
    run: runImport,
  }),
}
