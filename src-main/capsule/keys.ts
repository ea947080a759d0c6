import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { decodeText } from '../system/encoding.ts'
import { Refusal, UsageError } from '../system/errors.ts'
import { unlessMissing } from '../system/files.ts'
import type { Machine } from '../system/machine.ts'
import { createSealer, identitiesIn, type Sealer, type UnsealKeys } from './seal.ts'

// Where a capsule's passphrase or key comes from: the window, a file, the environment, or a question.

interface Asker {
  cwd: string
  secret?(prompt: string): Promise<string | undefined>
}

interface Passphrase {
  /** From the window. */
  typed?: string
  passphraseFile?: string
}

function readText(file: string, cwd: string): string {
  const bytes = unlessMissing(() => readFileSync(resolve(cwd, file)))
  if (!bytes) throw new Refusal('no-file', `There is no file ${file}.`)
  return decodeText(bytes)
}

function givenPassphrase({ env }: Machine, file: string | undefined, cwd: string): string | undefined {
  if (file === undefined) return env.BATON_PASSPHRASE || undefined
  const passphrase = readText(file, cwd).match(/[^\r\n]+/)?.[0]
  if (!passphrase) throw new UsageError(`${file} holds no passphrase.`)
  return passphrase
}

async function askTwice({ secret }: Asker): Promise<string> {
  const passphrase = await secret?.('Passphrase: ')
  if (!passphrase)
    throw new UsageError('No passphrase was given. Type one, set BATON_PASSPHRASE or use --passphrase-file.')
  if (passphrase !== (await secret?.('The same again: '))) throw new UsageError('The two passphrases differ.')
  return passphrase
}

/** Undefined if the capsule is not to be sealed. */
export async function chooseSealer(
  machine: Machine,
  { typed, passphraseFile, passphrase: asked, recipient }: Passphrase & { passphrase: boolean; recipient?: string[] },
  asker: Asker,
): Promise<Sealer | undefined> {
  if (typed) return createSealer({ passphrase: typed })
  if (recipient?.length) {
    if (asked || passphraseFile) throw new UsageError('Seal a capsule with a passphrase or to recipients, not both.')
    return createSealer({ recipients: recipient })
  }
  const passphrase = givenPassphrase(machine, passphraseFile, asker.cwd) ?? (asked ? await askTwice(asker) : undefined)
  return passphrase ? createSealer({ passphrase }) : undefined
}

export function readUnsealKeys(
  machine: Machine,
  { typed, passphraseFile, identity }: Passphrase & { identity?: string },
  { cwd, secret }: Asker,
): UnsealKeys {
  return {
    identities: identity === undefined ? [] : identitiesIn(readText(identity, cwd)),
    passphrase: async () => typed ?? givenPassphrase(machine, passphraseFile, cwd) ?? secret?.('Passphrase: '),
  }
}
