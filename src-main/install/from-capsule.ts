import { type Capsule, withCapsule } from '../capsule/open.ts'
import type { UnsealKeys } from '../capsule/seal.ts'
import type { Baton } from '../catalog/baton.ts'
import { pinCheckpoint } from '../checkpoints/records.ts'
import type { Consent } from '../journal/consent.ts'
import type { Watch } from '../system/streams.ts'
import { count } from '../system/text.ts'
import { install } from './apply.ts'
import type { InstallOptions } from './options.ts'
import { describePreview, type InstallPreview, previewInstall } from './preview.ts'
import { describeInstalled, type Installed } from './result.ts'

export interface ImportOptions extends InstallOptions, Consent {
  keys: UnsealKeys
  dryRun: boolean
}

export type Imported = Pick<Capsule, 'format' | 'sealed' | 'omittedSubagentFiles'> & { text: string } & (
    | ({ dryRun: true } & InstallPreview)
    | ({ dryRun: false } & Installed)
  )

export function importCapsule(
  baton: Baton,
  file: string,
  { keys, dryRun, confirm, fingerprint, ...options }: ImportOptions,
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
    const installed = await install(
      baton,
      capsule,
      options,
      { ...watch, confirm, fingerprint },
      (preview) => describePreview(preview) + omitted,
    )
    if (omitted) installed.outcome.done.push(omitted.trim())
    // Pin the checkpoint: once the capsule file is deleted, it is the only copy of the records that the import dropped.
    if (installed.findings.length > 0) pinCheckpoint(baton.store, installed.checkpoint, true)
    return { ...installed, ...facts, dryRun, text: describeInstalled(baton.machine, installed) }
  })
}
