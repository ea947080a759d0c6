import type { Baton } from '../catalog/baton.ts'
import { readGitState } from '../catalog/git-state.ts'
import { Refusal } from '../system/errors.ts'
import { listChainSessions } from '../team/chain-sessions.ts'
import type { Instance } from '../team/instances.ts'
import type { Brief } from '../views/brief.ts'
import { findHandoffSession, readChain, readHandoffStamp } from './chain.ts'
import { type CheckedStatement, checkStatements } from './check/evidence.ts'
import type { Finding } from './check/findings.ts'
import { sourcesOf } from './check/sources.ts'
import { validateHandoff } from './check/validate.ts'
import { type HandoffDocument, writtenTexts } from './document.ts'
import { draftFromRecord } from './draft/from-record.ts'
import { type ChainLink, findLineage, type Inheritance, inherit, listPersonsWords, suggestName } from './inheritance.ts'
import { findRevision, type Revision } from './revisions.ts'
import { laterWork, repositoryMoves } from './since.ts'

/** A session's handoff with what it inherits, checked against the record and the repository as they are now. */
export interface Handoff extends Inheritance {
  /** The agent's id for the session. */
  session: string
  instance: string | null
  /** Null for a draft from the record. */
  revision: number | null
  author: Revision['author']
  /** When it was committed, or when the record ends. */
  date: number | null
  branch: string | null
  head: string | null
  lineage: string
  suggestedName: string
  /** One seen on this machine, else `unspecified`. */
  suggestedModel: string
  document: HandoffDocument
  statements: CheckedStatement[]
  /** With a draft from the record: the newest handoff that was committed earlier in the chain. */
  earlier: { from: string; document: HandoffDocument } | null
  /** The texts in these two documents that the person typed in the window. */
  typed: string[]
  /** The texts in `document` that Baton drafted, and nobody changed. */
  drafted: string[]
  /** The texts that Baton drafted, and the person took out. */
  removed: string[]
  findings: Finding[]
  /** Sentences on how the repository moved and the session went on since. */
  warnings: string[]
  /** See `readHandoffStamp`. */
  stamp: string
}

function earlierHandoff(chain: ChainLink[]): Handoff['earlier'] {
  const link = chain.slice(0, -1).findLast(({ document }) => document)
  return link?.document ? { from: link.label, document: link.document } : null
}

function suggestedModel({ catalog }: Baton, { model }: HandoffDocument, brief: Brief): string {
  const wanted = model || brief.model
  return wanted && catalog.models().some((seen) => seen.model === wanted) ? wanted : 'unspecified'
}

/**
 * The newest committed handoff, else a draft from the record, so there always is one.
 * `which` asks for an earlier revision, or for the draft in any case. `instance` is undefined if it never joined.
 */
export function buildHandoff(
  baton: Baton,
  instance: Instance | undefined,
  brief: Brief,
  which?: number | 'record',
): Handoff {
  const { store, machine } = baton
  const committed =
    which === 'record' ? undefined : findRevision(store, findHandoffSession(store, instance, brief), which)
  if (typeof which === 'number' && !committed) {
    throw new Refusal('no-revision', `This session's handoff has no revision ${which}.`)
  }
  const chain = readChain(store, instance, brief)
  const inherited = inherit(chain)
  const git = readGitState(baton, { ...brief, chain: listChainSessions(baton.store, brief.id) })
  const document = committed?.document ?? draftFromRecord(brief, git, inherited.current?.text ?? '')
  const author = committed?.author ?? 'record'
  const seen = committed?.moment.seen ?? { files: {}, refs: [] }
  const statements = checkStatements(document, sourcesOf(machine, brief, seen))
  const { branch, head } = committed?.moment ?? git
  const warnings = [repositoryMoves(machine, brief, git, committed), committed && laterWork(brief, committed)]
  return {
    session: brief.id,
    instance: instance?.id ?? null,
    revision: committed?.revision ?? null,
    author,
    date: committed?.committedAt ?? brief.lastActiveAt,
    branch,
    head,
    lineage: findLineage(chain),
    suggestedName: suggestName(chain),
    suggestedModel: suggestedModel(baton, document, brief),
    ...inherited,
    document,
    statements,
    earlier: author === 'record' ? earlierHandoff(chain) : null,
    typed: chain.flatMap((link) => link.typed),
    drafted: author === 'record' ? writtenTexts(document) : (committed?.moment.drafted ?? []),
    removed: committed?.moment.removed ?? [],
    findings: validateHandoff(document, {
      fromRecord: author === 'record',
      personsWords: listPersonsWords(chain),
      statements,
    }),
    warnings: warnings.filter((warning) => typeof warning === 'string'),
    stamp: readHandoffStamp(store, instance, brief),
  }
}
