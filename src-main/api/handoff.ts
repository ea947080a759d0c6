import { z } from 'zod'
import type { Baton } from '../catalog/baton.ts'
import type { Subject } from '../handoff/chain.ts'
import { findingLines } from '../handoff/check/findings.ts'
import { reasonsField } from '../handoff/draft/reasons.ts'
import type { Decision, Inheritance } from '../handoff/inheritance.ts'
import type { ParsedHandoff } from '../handoff/read.ts'
import type { Whose } from '../relief/subject.ts'
import { codeOf, Refusal, UsageError } from '../system/errors.ts'
import { type Call, operation } from './define-operation.ts'
import { asField, refuseOthers, sessionField, yesField } from './fields.ts'

const whose = { as: asField, session: sessionField }

const given = {
  file: z.string().min(1).optional().describe("A JSON file: Baton's handoff or draft, or PowerContext's handoff"),
  document: z
    .looseObject({})
    .optional()
    .describe('The handoff itself, instead of a file. A draft describes its fields'),
}

const words = z.string().max(65_536).regex(/\S/, 'It is blank.')

async function resolveSubject(baton: Baton, input: Whose, call: Call): Promise<Subject> {
  return (await import('../relief/subject.ts')).findSubject(baton, input, ownSession(call), call.cwd)
}

const ownSession = ({ caller }: Call): string | undefined => (caller.kind === 'agent' ? caller.session : undefined)

async function readGiven(input: { file?: string; document?: object }, { cwd }: Call): Promise<ParsedHandoff> {
  return (await import('../handoff/read.ts')).readFileOrDocument(input, cwd)
}

async function withText(inheritance: Inheritance): Promise<Inheritance & { text: string }> {
  const { inheritanceBlocks } = await import('../handoff/render.ts')
  return { ...inheritance, text: inheritanceBlocks(inheritance).join('\n\n') }
}

const constraintOperation = (kind: Decision['kind'], summary: string) =>
  operation({
    summary,
    who: 'person',
    args: ['text'],
    input: z.object({ text: words.describe('The constraint, word for word'), ...whose }),
    async run(baton, input, call) {
      const { decide } = await import('../handoff/decisions.ts')
      return withText(decide(baton.store, await resolveSubject(baton, input, call), [{ kind, text: input.text }]))
    },
    text: ({ text }) => text,
  })

export const handoffOperations = {
  'handoff draft': operation({
    summary: 'Give a handoff to edit and commit: the newest revision, else a draft from the record, with guidance',
    who: 'anyone',
    effect: 'reads',
    tool: 'handoff_draft',
    args: ['session'],
    input: z.object({
      ...whose,
      reason: reasonsField,
      fromRecord: z.boolean().default(false).describe('Start from the record even if a revision exists'),
    }),
    async run(baton, input, call) {
      const { buildDraft } = await import('../handoff/draft/draft.ts')
      const asker = { isPerson: call.caller.kind === 'person', session: ownSession(call) }
      return buildDraft(baton, await resolveSubject(baton, input, call), input, asker)
    },
  }),

  'handoff check': operation({
    summary: 'Check a handoff against the quality floor, and its evidence against the session. Stores nothing',
    who: 'anyone',
    effect: 'reads',
    tool: 'handoff_check',
    args: ['file'],
    input: z.object({ ...given, ...whose }),
    async run(baton, input, call) {
      const { checkHandoff } = await import('../handoff/commit.ts')
      const reading = await readGiven(input, call)
      const subject = await resolveSubject(baton, input, call).catch((error) => {
        // The basic rules can be checked without a session, so failing to find one is an error only if one was named.
        if (input.as || input.session || !['usage', 'no-session'].includes(codeOf(error) ?? '')) throw error
        return undefined
      })
      return checkHandoff(baton, reading, subject)
    },
    failed: ({ ok }) => !ok,
    text: ({ ok, findings, statements }) =>
      [
        ok ? 'It can be committed.' : 'It cannot be committed yet.',
        ...findingLines(findings),
        ...statements.map(({ at, verdict, reason }) => `${at} is ${verdict}: ${reason}.`),
      ].join('\n'),
  }),

  'handoff commit': operation({
    summary: 'Commit a handoff as a new revision, which the next relief gives to the successor',
    who: 'anyone',
    tool: 'handoff_commit',
    args: ['file'],
    input: z.object({
      ...given,
      ...whose,
      base: z
        .number()
        .int()
        .min(0)
        .optional()
        .describe("The revision that it replaces, instead of the handoff's own base"),
      startedFrom: z
        .looseObject({})
        .optional()
        .describe(
          'For a person who typed the handoff: the draft that they began with. What differs is carried as their own words',
        ),
    }),
    async run(baton, input, call) {
      const { commitHandoff } = await import('../handoff/commit.ts')
      const reading = await readGiven(input, call)
      const based = input.base === undefined ? reading : { ...reading, base: input.base }
      const subject = await resolveSubject(baton, input, call)
      const { caller } = call
      if (subject.instance) await refuseOthers(baton, subject.instance, call, 'commit its handoff')
      else if (caller.kind === 'agent' && caller.session && caller.session !== subject.brief.id) {
        throw new Refusal('person-only', "Only a person may commit another session's handoff.")
      }
      const start =
        caller.kind === 'person' && input.startedFrom && (await readGiven({ document: input.startedFrom }, call))
      return commitHandoff(
        baton,
        based,
        subject,
        caller.kind,
        start && 'document' in start ? start.document : undefined,
      )
    },
    text: ({ revision, added, findings }) =>
      [
        added ? `Committed revision ${revision}.` : `Revision ${revision} already says this.`,
        ...findingLines(findings),
      ].join('\n'),
  }),

  'handoff show': operation({
    summary: "Show a session's handoff, with what it inherits and a verdict on each statement",
    who: 'anyone',
    effect: 'reads',
    tool: 'handoff_show',
    args: ['session'],
    input: z.object({ ...whose, revision: z.number().int().min(1).optional().describe('An earlier revision') }),
    async run(baton, input, call) {
      const { buildHandoff } = await import('../handoff/handoff.ts')
      const { renderHandoff } = await import('../handoff/render.ts')
      const { instance, brief } = await resolveSubject(baton, input, call)
      const handoff = buildHandoff(baton, instance, brief, input.revision)
      return { ...handoff, text: renderHandoff(handoff) }
    },
    text: ({ text }) => text,
  }),

  'handoff export': operation({
    summary: 'Give the handoff as one block to paste, or write it into the project',
    who: 'anyone',
    effect: 'overwrites',
    tool: 'handoff_export',
    args: ['session'],
    input: z.object({
      ...whose,
      project: z.boolean().default(false).describe('Write it to docs/handoffs, with a resume prompt and a log row'),
      scope: z.string().min(1).optional().describe("Goes into the files' names. The session's title by default"),
      coordinationFile: z.string().min(1).optional().describe('A file of the project that also gets a line'),
      commit: z.boolean().default(false).describe('Commit these files, and no others'),
      yes: yesField,
    }),
    async run(baton, input, call) {
      if (!input.project && (input.scope || input.coordinationFile || input.commit)) {
        throw new UsageError('--scope, --coordination-file and --commit need --project.')
      }
      const { buildHandoffExport, fenced, resumePrompt } = await import('../handoff/export/export.ts')
      const exported = buildHandoffExport(baton, await resolveSubject(baton, input, call))
      if (!input.project) return { text: fenced(resumePrompt(exported.body)), files: [] as string[], commit: null }
      const { exportToProject } = await import('../handoff/export/project-export.ts')
      return exportToProject(baton, exported, input, input.yes ? undefined : call.confirm)
    },
    text: ({ text }) => text,
  }),

  'handoff objective': operation({
    summary: 'Show the objectives, after confirming, declining, changing or correcting one',
    who: 'person',
    args: ['session'],
    input: z.object({
      ...whose,
      confirm: z.boolean().default(false).describe('Make the objective that a handoff proposes the current one'),
      decline: z.boolean().default(false).describe('Turn the proposed objective down'),
      shown: z.string().optional().describe('Confirm or decline only if the proposal still has these words'),
      current: words.optional().describe('A new current objective, in your words'),
      original: words.optional().describe('A correction of the original objective, in your words'),
    }),
    async run(baton, input, call) {
      if (input.confirm && input.decline) throw new UsageError('Give --confirm or --decline, not both.')
      const { answerProposal, decide } = await import('../handoff/decisions.ts')
      const subject = await resolveSubject(baton, input, call)
      if (input.confirm || input.decline) answerProposal(baton.store, subject, input.confirm, input.shown)
      const typed = (['original', 'current'] as const).flatMap((kind) =>
        input[kind] ? [{ kind, text: input[kind] }] : [],
      )
      return withText(decide(baton.store, subject, typed))
    },
    text: ({ text }) => text,
  }),

  'handoff pin': constraintOperation(
    'pin',
    'Pin an instruction as a constraint, which every successor gets word for word',
  ),
  'handoff unpin': constraintOperation('unpin', 'Lift a constraint, pinned or inherited from a handoff'),

  'handoff undo-unpin': operation({
    summary: 'Take back the lifting of a constraint, which then stands as it did',
    who: 'person',
    hidden: true,
    input: z.object({ text: words, ...whose }),
    async run(baton, input, call) {
      const [{ ensureHandoffSession }, { removeUnpin }] = await Promise.all([
        import('../handoff/chain.ts'),
        import('../handoff/revisions.ts'),
      ])
      removeUnpin(baton.store, ensureHandoffSession(baton.store, await resolveSubject(baton, input, call)), input.text)
      return null
    },
  }),

  'handoff instructions': operation({
    summary: 'List the instructions along the chain, for pinning',
    who: 'person',
    hidden: true,
    input: z.object(whose),
    async run(baton, input, call) {
      const { listPinnable } = await import('../handoff/decisions.ts')
      return listPinnable(baton.store, await resolveSubject(baton, input, call))
    },
  }),

  'handoff proof': operation({
    summary: 'Open what a statement cites',
    who: 'person',
    hidden: true,
    input: z.object({
      ...whose,
      proof: z.discriminatedUnion('kind', [
        z.object({ kind: z.literal('transcript'), ref: z.string() }),
        z.object({ kind: z.literal('commit'), sha: z.string() }),
        z.object({ kind: z.literal('file'), path: z.string(), line: z.int().optional() }),
      ]),
    }),
    async run(baton, input, call) {
      const { openProof } = await import('../handoff/check/proof.ts')
      return openProof(baton, await resolveSubject(baton, input, call), input.proof)
    },
  }),
}
