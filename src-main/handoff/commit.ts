import type { Baton } from '../catalog/baton.ts'
import { readGitState } from '../catalog/git-state.ts'
import { Refusal } from '../system/errors.ts'
import { shortId } from '../team/ids.ts'
import { requireWorking } from '../team/instances.ts'
import { ensureHandoffSession, findHandoffSession, readChain, type Subject } from './chain.ts'
import { type CheckedStatement, checkStatements, parseCitation } from './check/evidence.ts'
import { type Finding, findingLines } from './check/findings.ts'
import { type CitedVersions, digestLines, readCitedLines, sourcesOf } from './check/sources.ts'
import { isValidHandoff, validateHandoff } from './check/validate.ts'
import { digestOf, type HandoffDocument, qualifiedTexts, redacted, statementsOf, writtenTexts } from './document.ts'
import { draftFromRecord } from './draft/from-record.ts'
import { listPersonsWords } from './inheritance.ts'
import type { ParsedHandoff, Submission } from './read.ts'
import { addDecision, addRevision, findRevision } from './revisions.ts'

export interface Checked {
  ok: boolean
  findings: Finding[]
  statements: CheckedStatement[]
}

export interface Committed {
  revision: number
  /** False where the content equals the newest revision's. */
  added: boolean
  findings: Finding[]
}

async function lookAtSources(
  { catalog, machine }: Baton,
  { brief }: Subject,
  document: HandoffDocument,
): Promise<CitedVersions> {
  const session = catalog.get(brief.id)
  const seen: CitedVersions = { files: {}, refs: [] }
  for (const text of new Set(statementsOf(document).flatMap(({ evidence }) => evidence))) {
    const citation = parseCitation(text)
    if (citation.kind === 'file') {
      const lines = readCitedLines(machine, brief.cwd, citation.path)
      if (lines) seen.files[citation.path] = digestLines(lines)
    } else if (citation.kind === 'transcript' && session) {
      try {
        const { entries } = await catalog.excerpt(session, { at: citation.ref, before: 0, after: 0, detail: false })
        // The agent's own reply is no evidence.
        if (entries.some(({ ref, type }) => ref === citation.ref && type !== 'reply')) seen.refs.push(citation.ref)
      } catch (error) {
        if (!(error instanceof Refusal)) throw error
      }
    }
  }
  return seen
}

function check(
  baton: Baton,
  { document, fromRecord }: Submission,
  within?: Subject & { seen: CitedVersions },
): Checked {
  const sources = within && sourcesOf(baton.machine, within.brief, within.seen)
  const statements = checkStatements(redacted(document), sources)
  const words = within ? listPersonsWords(readChain(baton.store, within.instance, within.brief)) : []
  const findings = validateHandoff(document, { fromRecord, personsWords: words, statements })
  return { ok: isValidHandoff(findings), findings, statements }
}

/** Without a session the basic rules still apply, and every citation is unverified. */
export async function checkHandoff(baton: Baton, reading: ParsedHandoff, subject?: Subject): Promise<Checked> {
  if ('findings' in reading) return { ok: false, findings: reading.findings, statements: [] }
  return check(baton, reading, subject && { ...subject, seen: await lookAtSources(baton, subject, reading.document) })
}

const belowFloor = (findings: Finding[]): Refusal =>
  new Refusal('below-floor', ['The handoff was not committed.', ...findingLines(findings)].join('\n'), {
    plain: findings.flatMap(({ level, plain, message }) => (level === 'refused' ? (plain ?? message) : [])).join(' '),
  })

export async function commitHandoff(
  baton: Baton,
  reading: ParsedHandoff,
  subject: Subject,
  by: 'agent' | 'person',
  /** The document that the person's editor started from, where they wrote this one in the window. */
  startedFrom?: HandoffDocument,
): Promise<Committed> {
  if ('findings' in reading) throw belowFloor(reading.findings)
  const { store, machine } = baton
  const { brief, instance } = subject
  const seen = await lookAtSources(baton, subject, reading.document)
  const { ok, findings } = check(baton, reading, { ...subject, seen })
  if (!ok) throw belowFloor(findings)
  const document = redacted(reading.document)
  const git = readGitState(baton, brief)
  const { branch, head } = git
  const texts = writtenTexts(document)
  const previous = findRevision(store, findHandoffSession(store, instance, brief))
  const before = previous?.moment
  const untouched = startedFrom && writtenTexts(redacted(startedFrom))
  const newlyTyped = untouched ? texts.filter((text) => !untouched.includes(text)) : []
  const fromRecord = [
    ...qualifiedTexts(redacted(draftFromRecord(brief, git, ''))),
    ...(previous ? qualifiedTexts(previous.document).filter(({ text }) => before?.drafted?.includes(text)) : []),
  ]
  const drafted = qualifiedTexts(document).filter(({ key }) => fromRecord.some((one) => one.key === key))
  const takenOut = startedFrom ? qualifiedTexts(redacted({ ...startedFrom, objective: '', goal: '' })) : []
  const removed = takenOut.flatMap(({ text }) => (fromRecord.some((one) => one.text === text) ? text : []))
  const moment = {
    branch,
    head,
    instructions: brief.instructions.length,
    commands: brief.commands.length,
    filesChanged: brief.filesChanged.length,
    seen,
    typed: texts.filter((text) => newlyTyped.includes(text) || before?.typed?.includes(text)),
    drafted: drafted.flatMap(({ text }) => (newlyTyped.includes(text) ? [] : text)),
    removed: [...new Set([...(before?.removed ?? []), ...removed])].filter((text) => !texts.includes(text)),
  }
  return store.write(() => {
    const session = ensureHandoffSession(store, subject)
    const newest = findRevision(store, session)
    const number = newest?.revision ?? 0
    if (newest && digestOf(newest.document) === digestOf(document)) return { revision: number, added: false, findings }
    // A replaced instance cannot commit, since its successor must keep inheriting what the person approved.
    if (instance) requireWorking(store, instance.id)
    // An agent that names no base revision has not seen the person's, so its commit must conflict with that.
    const base = reading.base ?? (by === 'agent' && newest?.author === 'person' ? 0 : number)
    if (base !== number) {
      const stands = newest ? `revision ${number} is the newest` : 'this session has no revision yet'
      throw new Refusal(
        'conflict',
        `Conflict: this handoff has the base ${base}, but ${stands}. Start again from \`baton handoff draft\` and bring your changes over, or pass --base ${number} to commit it as it is.`,
      )
    }
    const author = reading.fromRecord ? 'record' : by
    addRevision(store, session, { revision: number + 1, document, author, committedAt: machine.now(), moment })
    // An objective or a constraint that the person typed needs no confirming, and outlasts later handoffs.
    const decisions = [
      { kind: 'current' as const, text: document.objective },
      ...document.constraints.map((text) => ({ kind: 'pin' as const, text })),
    ]
    // A constraint that the person corrected or deleted no longer holds.
    const lifted = (startedFrom ? redacted(startedFrom).constraints : [])
      .filter((text) => !document.constraints.includes(text))
      .map((text) => ({ kind: 'unpin' as const, text }))
    for (const { kind, text } of [...lifted, ...decisions.filter((one) => newlyTyped.includes(one.text))])
      addDecision(store, session, { id: shortId(16), kind, text, ownWords: kind !== 'unpin', at: machine.now() })
    return { revision: number + 1, added: true, findings }
  })
}
