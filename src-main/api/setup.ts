import { existsSync } from 'node:fs'
import { z } from 'zod'
import { isCommand } from '../agents/command.ts'
import { agentIds, agents } from '../agents/index.ts'
import { currentProfile, listProfiles, profileNamed, rememberProfile } from '../agents/profiles.ts'
import { withConsent } from '../journal/consent.ts'
import type { LeavePlan } from '../setup/leave.ts'
import { describe, describeLeaving, listChanges } from '../setup/text.ts'
import { UsageError } from '../system/errors.ts'
import { findProgram } from '../system/installed.ts'
import { clearProblem, listProblems } from '../system/problems.ts'
import { operation } from './define-operation.ts'
import { installFields, yesField } from './fields.ts'

export const setupOperations = {
  setup: operation({
    summary: 'Install hooks, the MCP server and a skill in your agents',
    who: 'person',
    input: z.object({
      agent: z.array(z.enum(agentIds)).optional().describe('Only this agent'),
      profile: z.array(z.string().min(1)).optional().describe('Only this profile'),
      undo: z.boolean().default(false).describe("Remove Baton's entries again"),
      allowTools: z
        .boolean()
        .default(true)
        .describe("Let agents use Baton's tools that change no files, without asking"),
      statusLine: z.boolean().default(true).describe("Read the allowance from an agent's status line"),
      dryRun: z.boolean().default(false).describe('Only show what would change'),
      fingerprint: installFields.fingerprint,
      yes: yesField,
    }),
    async run({ machine, store }, { agent, profile, undo, allowTools, statusLine, dryRun, fingerprint, yes }, call) {
      const { applySetup, fingerprintSetup, planSetup } = await import('../setup/setup.ts')
      const { shimFile, writeShim } = await import('../agents/shim.ts')
      const { listRemainingSteps } = await import('../setup/doctor.ts')
      const named = profile?.map((name) => {
        const found = profileNamed(machine, name)
        if (isCommand(found)) throw new UsageError(`${found.name} is a command profile, which has nothing to set up.`)
        return found.name
      })
      const chosen = listProfiles(machine)
        .filter((one) => (agent?.includes(one.agent) ?? true) && (named?.includes(one.name) ?? true))
        // A folder is made only for an agent that is installed or was named, and not for a profile that was deleted.
        .filter(
          (one) =>
            existsSync(one.folder) ||
            (one.name === currentProfile(machine, one.agent).name &&
              (undo || agent || profile || findProgram(machine, agents[one.agent].command))),
        )
      const action = undo ? 'undo' : { allowTools, statusLine }
      const outcome = {
        applied: false,
        profiles: chosen.map(({ name }) => name),
        shim: shimFile(machine),
        backups: null,
        next: [],
      }
      async function preview() {
        const planned = await planSetup(store, chosen, action)
        const changes = planned.map(describe)
        const offers = undo ? [] : changes.flatMap(({ offers }) => offers)
        const offer = [
          offers.includes('allowTools') ? '--no-allow-tools leaves the allow rules out. ' : '',
          offers.includes('statusLine') ? '--no-status-line leaves the status line out. ' : '',
        ].join('')
        const text =
          changes.length > 0 ? `${listChanges(changes, undo)}\n${offer}Each file is backed up first.` : undefined
        return { changes, text, fingerprint: fingerprintSetup(planned) }
      }
      // Before anything is written, since it refuses settings that do not parse.
      const first = await preview()
      if (dryRun) return { ...outcome, changes: first.changes, fingerprint: first.fingerprint }
      const consent = { fingerprint, confirm: yes ? undefined : call.confirm }
      const { changes, backups } = await withConsent(consent, preview, (shown) => {
        if (!undo) {
          writeShim(machine)
          for (const one of chosen) rememberProfile(machine, one)
        }
        return applySetup(store, chosen, action, shown)
      })
      const next = undo ? [] : await listRemainingSteps(store, chosen, call.cwd)
      return {
        ...outcome,
        changes: changes.map(describe),
        applied: true,
        backups,
        next,
        fingerprint: fingerprintSetup(changes),
      }
    },
    text: ({ changes, profiles, applied, backups, next }, { undo }) =>
      profiles.length === 0
        ? 'Baton finds no agent here. Install one first, or name it with --agent.'
        : [
            listChanges(changes, undo) || (undo ? 'Baton has no entries to remove.' : 'Everything is set up already.'),
            ...(backups ? [`The earlier files are in ${backups}`] : []),
            ...(applied && !undo && changes.length > 0
              ? ['Done. Sessions that start from now on have all of it.']
              : []),
            ...(applied ? next : ['Nothing was changed.']),
          ].join('\n'),
  }),

  leave: operation({
    summary: "Remove Baton's entries from every profile of every agent, and say what data remains",
    who: 'person',
    input: z.object({ dryRun: installFields.dryRun, fingerprint: installFields.fingerprint, yes: yesField }),
    async run(baton, { dryRun, fingerprint, yes }, call) {
      const { findRemainders, leave, planLeave } = await import('../setup/leave.ts')
      const { fingerprintSetup } = await import('../setup/setup.ts')
      const report = async ({ changes, failures, startsAtLogin }: LeavePlan, applied: boolean) => {
        const facts = {
          changes: changes.map(describe),
          failures,
          startsAtLogin,
          remains: await findRemainders(baton),
          applied,
        }
        return { ...facts, fingerprint: fingerprintSetup(changes), text: describeLeaving(baton.machine, facts) }
      }
      const preview = async () => report(await planLeave(baton.store), false)
      if (dryRun) return preview()
      const asking = async () => {
        const shown = await preview()
        return shown.changes.length > 0 || shown.startsAtLogin ? shown : { fingerprint: shown.fingerprint }
      }
      return withConsent({ fingerprint, confirm: yes ? undefined : call.confirm }, asking, async (shown) =>
        report(await leave(baton.store, await planLeave(baton.store), shown), true),
      )
    },
    text: ({ text }) => text,
    failed: ({ failures }) => failures.length > 0,
  }),

  doctor: operation({
    summary: 'Check the set-up, the database, the session stores and sync, and show failures that nobody saw',
    who: 'anyone',
    input: z.object({ clear: z.boolean().default(false).describe('First forget the failures that were recorded') }),
    async run(baton, { clear }, { cwd }) {
      const { diagnose } = await import('../setup/doctor.ts')
      if (clear) for (const { source } of listProblems(baton.machine)) clearProblem(baton.machine, source)
      const checks = await diagnose(baton, cwd)
      return { ok: checks.every(({ level }) => level !== 'problem'), checks }
    },
    text: ({ checks }) =>
      checks
        .map(({ name, level, message }) => `${level.padEnd(8)}${name}: ${message.replaceAll('\n', '\n          ')}`)
        .join('\n'),
    failed: ({ ok }) => !ok,
  }),

  problems: operation({
    summary: 'List the recorded failures, which costs far less than doctor',
    who: 'anyone',
    hidden: true,
    input: z.object({}),
    run: ({ machine }) => listProblems(machine),
  }),
}
