import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Refusal, UsageError } from '../../system/errors.ts'
import { decodeText, unlessMissing } from '../../system/files.ts'
import { homeFolder, type Machine } from '../../system/machine.ts'
import type { S3Target } from './transport.ts'

export interface Credentials {
  accessKeyId: string
  secretAccessKey: string
  sessionToken?: string
}

type Profile = Record<string, string | undefined>

/** Reads `s3://bucket/prefix`, with the endpoint and region that are given, else those of the AWS variables. */
export function s3Target(machine: Machine, url: string, given: { endpoint?: string; region?: string } = {}): S3Target {
  const [, bucket, path = ''] = /^s3:\/\/([\w.-]+)(?:\/(.*))?$/i.exec(url) ?? []
  const parts = path.split('/').filter(Boolean)
  if (!bucket || parts.some((part) => /^\.\.?$/.test(part))) {
    throw new UsageError(`"${url}" is not of the form s3://bucket/prefix.`)
  }
  const { env } = machine
  // Without keys in the variables, the default profile is the one that was meant.
  const profile = env.AWS_PROFILE || (keysInVariables(machine) ? undefined : 'default')
  const saved = readProfile(machine, profile)
  const endpoint = given.endpoint || env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || saved.endpoint_url
  if (endpoint && !/^https?:$/.test(URL.parse(endpoint)?.protocol ?? '')) {
    throw new UsageError(`The endpoint "${endpoint}" is not an http or https address.`)
  }
  const region = given.region || env.AWS_REGION || env.AWS_DEFAULT_REGION || saved.region || 'us-east-1'
  return { kind: 's3', bucket, prefix: parts.join('/'), region, endpoint, profile }
}

function keysInVariables({ env }: Machine): Credentials | undefined {
  const { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: secret, AWS_SESSION_TOKEN: token } = env
  return id && secret ? { accessKeyId: id, secretAccessKey: secret, sessionToken: token || undefined } : undefined
}

/**
 * A remembered profile comes before the variables: a hook syncs with its agent's environment, whose keys may be for
 * something else. The SDK's own search is not used: it ends at a metadata address.
 */
export function credentialsFor(machine: Machine, { profile }: S3Target): Credentials {
  const given = keysInVariables(machine)
  if (given && !profile) return given
  const saved = readProfile(machine, profile)
  if (saved.aws_access_key_id && saved.aws_secret_access_key) {
    return {
      accessKeyId: saved.aws_access_key_id,
      secretAccessKey: saved.aws_secret_access_key,
      sessionToken: saved.aws_session_token,
    }
  }
  // A profile may hold only a region, with its keys in the variables beside its name.
  if (given && machine.env.AWS_PROFILE === profile) return given
  throw new Refusal(
    'no-credentials',
    `There are no keys for the sync store. Put them under [${profile ?? 'default'}] in ${credentialsFile(machine)}, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY and run \`baton sync use\` again.`,
  )
}

const credentialsFile = (machine: Machine): string =>
  machine.env.AWS_SHARED_CREDENTIALS_FILE || join(homeFolder(machine), '.aws', 'credentials')

function readProfile(machine: Machine, name = 'default'): Profile {
  const config = machine.env.AWS_CONFIG_FILE || join(homeFolder(machine), '.aws', 'config')
  return {
    ...readSection(config, name === 'default' ? name : `profile ${name}`),
    ...readSection(credentialsFile(machine), name),
  }
}

function readSection(file: string, wanted: string): Profile {
  const values: Profile = {}
  let section: string | undefined
  for (const line of decodeText(unlessMissing(() => readFileSync(file)) ?? Buffer.alloc(0)).split(/[\r\n]+/)) {
    const text = line.replace(/(^|\s)[#;].*/, '').trim()
    section = /^\[(.*)\]$/.exec(text)?.[1]?.trim() ?? section
    const [, key, value] = /^(\w+)\s*=\s*(.+)$/.exec(text) ?? []
    if (section === wanted && key) values[key.toLowerCase()] = value
  }
  return values
}
