import type { Change, Work } from '../../checkpoints/manifest.ts'
import type { Snapshot } from '../../checkpoints/snapshot.ts'
import type { ReceivedFile } from '../../checkpoints/work/received.ts'
import type { Git } from '../../git/git.ts'
import type { GitStatus } from '../../git/status.ts'
import type { Machine } from '../../system/machine.ts'

/** For a checkpoint of this machine's, whose purpose is to overwrite what is there now. */
export interface Restoring {
  /** The paths to put back whatever they hold now. Any other goes back only where that loses nothing. */
  own: ReadonlySet<string> | 'all'
  /** Paths that other sessions changed, which stay as they are. */
  others: ReadonlySet<string>
}

/** What one path is to become. `commit`: the file as the checkpoint's commit has it. `omitted`: as it is now. */
export interface Goal extends Omit<Change, 'file'> {
  file: Change['file'] | 'commit'
  /** Set where the file goes beside one of the person's: the path that it has in the checkpoint. */
  beside?: string
}

/** A working tree as it is, and the commit that it is to be on. */
export interface WorkTarget extends Pick<GitStatus, 'dirty' | 'index'> {
  machine: Machine
  /** It sees the checkpoint's commits, which the repository does not have yet. */
  git: Git
  snapshot: Snapshot
  work: Work
  /** The files that arrived here with this session earlier. */
  received: ReceivedFile[]
  inGit: boolean
  from: ReadonlyMap<string, string>
  to: ReadonlyMap<string, string>
  /** The worktree is yet to be made, so it will hold exactly `from`. */
  fresh: boolean
  restoring?: Restoring
  /** The person lets the project's settings and hooks be written. */
  withSettings?: boolean
  onlyMissing?: boolean
}
