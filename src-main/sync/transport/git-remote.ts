import { Refusal, UsageError } from '../../system/errors.ts'
import { redact } from '../../system/secrets/redact.ts'
import { clip, oneLine, printable } from '../../system/text.ts'
import { type GitTarget, nameOfTarget } from './transport.ts'

const forms = 'git+ssh://git@host/owner/repository.git, git+https://host/owner/repository.git or git+file:///path'

/** Reads `git+ssh://…`, `git+https://…` or `git+file://…`. */
export function readGitTarget(typed: string): GitTarget {
  const [, scheme = '', authority = '', path] = /^git\+(ssh|https|file):\/\/([^/]*)(\/.+)$/i.exec(typed) ?? []
  // It would show in the status, in a container's variable, and to other users in git's command line.
  if (/^[^/]*\/\/[^/]*:[^/]*@/.test(typed) || (/^https$/i.test(scheme) && redact(authority) !== authority)) {
    throw new UsageError("Leave the password out of the address, and give it to git's credential helper instead.")
  }
  const hosts = /^file$/i.test(scheme) ? /^$/ : /^(\w[\w.+%-]*@)?(\w[\w.-]*|\[[\da-f:]+\])(:\d+)?$/i
  if (!path || !hosts.test(authority) || /\p{Cc}/u.test(path)) {
    throw new UsageError(`"${typed}" is not of the form ${forms}.`)
  }
  return { kind: 'git', url: `${scheme.toLowerCase()}://${authority}${path.replace(/(?<=.)\/+$/, '')}` }
}

/** Whether the host answered a push, and turned it down. A proxy may do that for the whole request. */
export const wasTurnedDown = (output: string): boolean => /rejected\]|(HTTP|error:) 40[03]/.test(output)

/** Whether another push was changing the same ref at that moment. */
export const lostRace = (output: string): boolean => /rejected\].*(lock|failed to update ref|exists)/.test(output)

const progressOrAdvice =
  /^(remote: )?(\w+ objects:|Total \d|Resolving deltas|Delta compression|hint:|To |From |error: failed to push|fatal: Could not read from remote|Please make sure|and the repository exists|\s*$)/

/** Names the cause of a fetch or push that failed, from what git and the host printed. */
export function remoteFailure(target: GitTarget, output: string): Refusal {
  const lines = output.split(/[\r\n]/).filter((line) => !progressOrAdvice.test(line))
  const said = clip(oneLine(printable(redact(lines.join(' ')))), 400).replace(/\.$/, '')
  const refusal = (code: string, text: string, advice = ''): Refusal =>
    new Refusal(code, `The sync store ${nameOfTarget(target)} ${text} (${said}).${advice}`)
  if (
    /Permission denied \(|Host key verification|Authentication failed|could not read (Username|Password)/.test(said)
  ) {
    const advice = ` Baton never asks for a password, a passphrase or a host key, so \`git ls-remote ${target.url}\` must work without a question.`
    return refusal('store-denied', 'did not let this machine in', advice)
  }
  if (/does not appear to be a git repository|not be found|(repository|project).* not found/i.test(said)) {
    return refusal('store-missing', 'is not there, or is hidden from this account', ' Baton does not create it.')
  }
  if (wasTurnedDown(output)) {
    return refusal('store-denied', 'refused', ' Baton must be allowed to create and force-push branches under baton/.')
  }
  return refusal('store-unreachable', 'cannot be reached')
}
