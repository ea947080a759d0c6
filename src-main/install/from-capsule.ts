import { type Capsule, withCapsule } from '../capsule/open.ts'
import type { Keys } from '../capsule/seal.ts'
import type { Baton } from '../catalog/baton.ts'
import { pinCheckpoint } from '../checkpoints/records.ts'
import { launchLine } from '../system/shell.ts'
import type { Watch } from '../system/streams.ts'
import { count } from '../system/text.ts'
import {
  describePreview,
  type Installed,
  type InstallOptions,
  type InstallPreview,
  install,
  previewInstall,
} from './install.ts'

export interface ImportOptions extends Pick<InstallOptions, 'cwd' | 'near' | 'work' | 'consult'> {
  keys: Keys
  dryRun: boolean
  /** Without it, nobody is asked. */
  confirm?(preview: string): Promise<void>
}

export type Imported = Pick<Capsule, 'format' | 'sealed' | 'omittedSubagentFiles'> & { text: string } & (
    | ({ dryRun: true } & InstallPreview)
    | ({ dryRun: false } & Installed)
  )

export function describeInstalled({ machine }: Baton, installed: Installed): string {
  const { id, as, relation, session, cwd, launch, relief, work, leftOut, notes, warnings } = installed
  const verb = {
    new: 'Installed',
    ahead: 'Fast-forwarded',
    diverged: 'Kept both copies, and installed this one as',
    same: 'Completed',
    behind: 'Completed',
  }
  const outcome = {
    session: `${verb[relation]} session ${session} in ${cwd}.`,
    packet: `Session ${session} arrived as a packet.`,
    consult: `Session ${session} can now be read and searched. No agent sees it.`,
  }
  return [
    id ? outcome[as] : installed.summary,
    ...notes,
    ...(notes.length > 0 ? [`The original is kept as checkpoint ${installed.checkpoint}.`] : []),
    ...(leftOut.length > 0 ? [`Not installed, and kept in that checkpoint: ${leftOut.join(', ')}`] : []),
    ...(work ? [work.text] : []),
    ...warnings,
    ...(installed.sidebar ? [`Claude desktop app: ${installed.sidebar}`] : []),
    ...(relief ? [`A relief waits for you: baton relief show ${relief}`] : []),
    ...(launch ? [`To resume it: ${launchLine(machine.platform, launch)}`] : []),
    ...(id ? [`To undo: baton imports undo ${id}`] : []),
  ].join('\n')
}

export function importCapsule(
  baton: Baton,
  file: string,
  { keys, dryRun, confirm, ...options }: ImportOptions,
  watch: Watch,
): Promise<Imported> {
  return withCapsule(baton, file, { ...watch, keys }, async (capsule) => {
    const { format, sealed, omittedSubagentFiles } = capsule
    const facts = { format, sealed, omittedSubagentFiles }
    const omitted =
      omittedSubagentFiles > 0 ? `\n${count(omittedSubagentFiles, 'subagent file')} stayed with the sender.` : ''
    if (dryRun) {
      const preview = await previewInstall(baton, capsule, options, watch)
      return { ...preview, ...facts, dryRun, text: describePreview(preview) + omitted }
    }
    const approve = confirm && ((preview: InstallPreview) => confirm(describePreview(preview) + omitted))
    const installed = await install(baton, capsule, options, { ...watch, approve, ask: confirm })
    // The file itself may be deleted, and this is then the only copy of what was dropped.
    if (installed.findings.length > 0) pinCheckpoint(baton.store, installed.checkpoint, true)
    return { ...installed, ...facts, dryRun, text: describeInstalled(baton, installed) + omitted }
  })
}
