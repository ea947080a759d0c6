import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { externalDataInterceptor, parseKnownFiles } from '@smithy/core/config'
import { decodeText } from '../../system/encoding.ts'
import { Refusal, UsageError } from '../../system/errors.ts'
import { unlessMissing } from '../../system/files.ts'
import { homeFolder, type Machine } from '../../system/machine.ts'
import type { S3Target } from './transport.ts'

export interface Credentials {
  accessKeyId: string
  secretAccessKey: string
  sessionToken?: string
}

type Profile = Record<string, string | undefined>

/** Reads `s3://bucket/prefix`, with the endpoint and region that are given, else those of the AWS variables. */
export async function readS3Target(
  machine: Machine,
  url: string,
  given: { endpoint?: string; region?: string } = {},
): Promise<S3Target> {
  const [, bucket, path = ''] = /^s3:\/\/([\w.-]+)(?:\/(.*))?$/i.exec(url) ?? []
  const parts = path.split('/').filter(Boolean)
  if (!bucket || parts.some((part) => /^\.\.?$/.test(part))) {
    throw new UsageError(`"${url}" is not of the form s3://bucket/prefix.`)
  }
  const { env } = machine
  // Without keys in the variables, the default profile is the one that was meant.
  const profile = env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE || (keysInVariables(machine) ? undefined : 'default')
  const saved = (await readSection(machine, profile)) ?? {}
  const endpoint =
    given.endpoint || env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || (await readEndpoint(machine, saved))
  if (endpoint && !/^https?:$/.test(URL.parse(endpoint)?.protocol ?? '')) {
    throw new UsageError(`The endpoint "${endpoint}" is not an http or https address.`)
  }
  const region = given.region || env.AWS_REGION || env.AWS_DEFAULT_REGION || saved.region || 'us-east-1'
  return { kind: 's3', bucket, prefix: parts.join('/'), region, endpoint, profile }
}

/** In AWS's own order. With none, requests go to Amazon, so a `services` section that is missing is refused. */
async function readEndpoint(machine: Machine, profile: Profile): Promise<string | undefined> {
  const services = profile.services ? await readSection(machine, `services.${profile.services}`) : {}
  if (!services) {
    throw new UsageError(
      `The AWS profile names [services ${profile.services}], which is not in ${configFile(machine)}.`,
    )
  }
  // Before AWS had the other two, a plugin read it from under `s3` in the profile, and many providers still say so.
  return services['s3.endpoint_url'] || profile.endpoint_url || profile['s3.endpoint_url']
}

function keysInVariables({ env }: Machine): Credentials | undefined {
  const { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: secret, AWS_SESSION_TOKEN: token } = env
  return id && secret ? { accessKeyId: id, secretAccessKey: secret, sessionToken: token || undefined } : undefined
}

/**
 * A remembered profile comes before the variables, because a hook syncs with its agent's environment, whose keys may be
 * for something else. The SDK's own search is not used, since it falls back to a cloud metadata address.
 */
export async function readCredentials(machine: Machine, { profile }: S3Target): Promise<Credentials> {
  const given = keysInVariables(machine)
  if (given && !profile) return given
  const saved = (await readSection(machine, profile)) ?? {}
  if (saved.aws_access_key_id && saved.aws_secret_access_key) {
    return {
      accessKeyId: saved.aws_access_key_id,
      secretAccessKey: saved.aws_secret_access_key,
      sessionToken: saved.aws_session_token,
    }
  }
  // A profile may hold only a region, with its keys in the variables beside its name.
  if (given && (machine.env.AWS_PROFILE || machine.env.AWS_DEFAULT_PROFILE) === profile) return given
  throw new Refusal(
    'no-credentials',
    `There are no keys for the sync store. Put them under [${profile ?? 'default'}] in ${credentialsFile(machine)}. Or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY and run \`baton sync use\` again.`,
  )
}

const credentialsFile = (machine: Machine): string =>
  machine.env.AWS_SHARED_CREDENTIALS_FILE || join(homeFolder(machine), '.aws', 'credentials')

const configFile = (machine: Machine): string =>
  machine.env.AWS_CONFIG_FILE || join(homeFolder(machine), '.aws', 'config')

/** A profile by its name, or `services.NAME`. */
async function readSection(machine: Machine, name = 'default'): Promise<Profile | undefined> {
  const files = { filepath: credentialsFile(machine), configFilepath: configFile(machine) }
  // Left to itself the SDK reads only UTF-8, and takes a file that it may not open for an empty one.
  for (const file of Object.values(files))
    externalDataInterceptor.interceptFile(file, unlessMissing(() => decodeText(readFileSync(file))) ?? '')
  const section = (await parseKnownFiles(files))[name]
  // AWS's command line takes keys in any case.
  return section && Object.fromEntries(Object.entries(section).map(([key, value]) => [key.toLowerCase(), value]))
}
