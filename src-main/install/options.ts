export interface InstallOptions {
  /** The folder in which the session goes on. By default, that of its copy here, else one of its project. */
  cwd?: string
  /** The person's current folder, which is tried first. */
  near?: string
  /** Look for a clone in the home folder too, as on a host, where nobody has a current folder. */
  searchHome?: boolean
  /** False leaves the uncommitted work for later. */
  work?: boolean
  /** Run `git fetch` if the work rests on a commit that the folder lacks. */
  fetch?: boolean
  /** Write the project's settings and hooks too. */
  withSettings?: boolean
  /** The person asked for this very checkpoint, so its work is wanted even if the conversation here has gone on. */
  restore?: boolean
  /** The checkpoint was taken here. Its files go back byte for byte, over what the session has changed since. */
  own?: boolean
  /** With `own`: every path, and not only the session's. */
  all?: boolean
  /** The caller goes on to approve and resume it, which the preview then says. */
  resume?: boolean
  /** Only make the session readable and searchable. */
  consult?: boolean
  /** The sender's name, if it is known from a better source than the checkpoint itself. */
  from?: string
}
