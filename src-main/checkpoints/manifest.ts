import { z } from 'zod'
import { roles } from '../agents/files.ts'
import { agentIds } from '../agents/index.ts'
import { type Chunk, chunkSchema, hashSchema, sizeOf } from '../chunks/cut.ts'
import { indexFlags } from '../git/index-file.ts'
import { specialOnWindows, staysInside } from '../git/paths.ts'
import { modes } from '../git/tree.ts'
import { Refusal } from '../system/errors.ts'
import { sha256 } from '../system/hash.ts'

export const manifestVersion = 2
export const limits = {
  files: 50_000,
  refs: 100,
  bytes: 8 * 2 ** 30,
  transcriptBytes: 4 * 2 ** 30,
  documentBytes: 256 * 2 ** 20,
}

const reasons = ['manual', 'idle', 'stop', 'compact', 'end', 'periodic', 'killed', 'relief', 'export'] as const
export type Reason = (typeof reasons)[number]

/** Whether somebody asked for the checkpoint. */
export const isDeliberate = (reason: Reason): boolean => reason === 'manual' || reason === 'relief'

/** Safe as a file name and as an argument. */
const id = z.string().regex(/^[A-Za-z0-9][\w.-]{0,127}$/)
const text = z.string().max(4096)
const commit = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/)
const path = z.string().refine(staysInside, 'This path leads out of its folder, or into .git')
const mode = z.enum(modes)

/**
 * Beside the session's own roles: `document` is Baton's JSON, `work` a changed file as it lay on disk, `staged` one as
 * it stood in git's index where that differs, `commits` a git pack, and `sibling` one of those three from another
 * working tree.
 */
const role = z.enum([...roles, 'document', 'work', 'staged', 'commits', 'sibling'])

/** `path` is the role, a slash, and the file's name within that role: `task/1.json`, `work/src/cart.js`. */
const fileSchema = z.object({ role, path, bytes: z.int().min(0) })
export type ManifestFile = z.infer<typeof fileSchema>

const changeSchema = z.object({
  /** From the top of the working tree. */
  path,
  /** What is on disk, with its bytes in `work/<path>`. Null: nothing. `omitted`: something that stayed out. */
  file: z.enum([...mode.options, 'omitted']).nullable(),
  /** What is in the index: the same as in `head`, the same as `file`, nothing, or else `staged/<path>`. */
  index: z.enum(['head', 'as-file', 'removed', ...mode.options]),
  flags: z.array(z.enum(indexFlags)).max(3).optional(),
  /** For a file in conflict, git's entries instead of `index`. Their objects do not travel. */
  stages: z
    .array(z.string().regex(/^1(00644|00755|20000) ([0-9a-f]{40}|[0-9a-f]{64}) [123]$/))
    .min(1)
    .max(3)
    .optional(),
  /** The file has CRLF line ends only because the sender's `core.autocrlf` gives it those. */
  crlf: z.boolean().optional(),
  /** The permissions of a file that other users may not read. */
  permissions: z.int().min(0).max(0o777).optional(),
  /** The filter with which git encrypts the file. The bytes here are the plain ones. */
  encrypted: z
    .string()
    .regex(/^[\w.-]{1,100}$/)
    .optional(),
})
export type Change = z.infer<typeof changeSchema>

const gitSchema = z.object({
  /** Null in a repository with no commits. */
  head: commit.nullable(),
  branch: text.nullable(),
  /** The pushed commits that `head`, `branches` and `stashes` rest on, which whoever applies the work must have. */
  bases: z.array(commit).max(1000),
  /** How many commits lie between them and `head` or `branches`. The `commits` files hold these. */
  unpushed: z.int().min(0),
  /** Other branches whose commits it holds: those that the session left, and those of a stopped merge or rebase. */
  branches: z
    .array(z.object({ name: text, commit }))
    .max(limits.refs)
    .optional(),
  /** Entries of git's stash, oldest first. */
  stashes: z
    .array(z.object({ commit, message: text.regex(/^[^\0\n]*$/) }))
    .max(limits.refs)
    .optional(),
  operation: z
    .object({
      name: z.enum(['merge', 'rebase', 'cherry-pick', 'revert']),
      commit,
      /** The further parents of an octopus merge. */
      others: z.array(commit).max(limits.refs).optional(),
    })
    .optional(),
})

/** `note` says why more exactly. */
const omissionSchema = z.object({
  path: text,
  why: z.enum([
    'secret',
    'large',
    'too-many',
    'repository',
    'ignored',
    'unreadable',
    'outside',
    'gone',
    'agent',
    'generated',
    'hidden',
    'held-back',
    'not-its-own',
    'lfs',
  ]),
  note: text.optional(),
})
export type Omission = z.infer<typeof omissionSchema>

const treeWorkSchema = z.object({
  /** Null outside git, where `changes` are the files that the session edited. */
  git: gitSchema.nullable(),
  /** The session's folder, from the top of the working tree; empty if it is the top. */
  folder: z.literal('').or(path),
  changes: z.array(changeSchema).max(limits.files),
  omitted: z.array(omissionSchema).max(limits.files),
  /** When each path was last written on purpose here, or `removed` by the session: deleted, or put back as committed. */
  touched: z
    .array(z.object({ path, at: z.number(), removed: z.boolean().optional() }))
    .max(limits.files)
    .optional(),
})
export type TreeWork = z.infer<typeof treeWorkSchema>

const workSchema = treeWorkSchema.extend({
  /**
   * The other working trees in which the session worked: worktrees of its project, and repositories `inside` its
   * folder, where that is not a working tree itself.
   */
  siblings: z
    .array(treeWorkSchema.extend({ root: text, inside: path.optional() }))
    .max(1000)
    .optional(),
  /** Files that arrived with this session from elsewhere, by SHA-256, and when their checkpoint was taken. */
  supersedes: z.array(z.object({ path, hash: hashSchema.nullable(), at: z.number().optional() })).max(limits.files),
})
export type Work = z.infer<typeof workSchema>

const fields = z.object({
  version: z.literal([1, manifestVersion]),
  /** The same on every machine that holds this checkpoint. */
  id,
  /** Baton's id of the session. */
  session: id,
  /** Higher than that of every checkpoint of the session that its machine knew, whatever the clocks say. */
  sequence: z
    .int()
    .min(1)
    .max(2 ** 48),
  agent: z.enum(agentIds),
  /** The agent's id of the session where it was taken. */
  nativeId: id,
  takenAt: z.int().min(0).max(8.64e15),
  reason: z.enum(reasons),
  title: text.nullable(),
  model: text.nullable(),
  cwd: text.min(1),
  /** The machine that took it, as that machine says. */
  source: z.object({ name: text, platform: text, configFolder: text }),
  project: z.object({ name: text, remote: text.nullable(), rootCommit: text.nullable() }),
  /** Null where nothing is known of the session's folder. */
  work: workSchema.nullable(),
  files: z.array(fileSchema).max(limits.files),
})

/** What a checkpoint holds, without saying where its bytes are. */
export type Manifest = z.infer<typeof fields>
export type StoredFile = ManifestFile & { chunks: Chunk[] }
/** A manifest whose files are in a chunk store. */
export type StoredManifest = Omit<Manifest, 'files'> & { files: StoredFile[] }

export const pathInRole = ({ role, path }: Pick<ManifestFile, 'role' | 'path'>): string => path.slice(role.length + 1)
export const isSessionFile = ({ role }: ManifestFile): boolean => (roles as readonly string[]).includes(role)
export const isPack = ({ path }: ManifestFile): boolean =>
  /^(sibling\/\w+\/|work\/\.baton-worktree-\w+\/)?commits\//.test(path)
export const totalBytes = ({ files }: Manifest): number => files.reduce((sum, { bytes }) => sum + bytes, 0)

/** Whether there is anything that a clone of the project would lack. */
export const hasWork = ({ changes, git, siblings }: TreeWork & Pick<Work, 'siblings'>): boolean =>
  changes.length > 0 ||
  Boolean(git?.unpushed || git?.stashes?.length || git?.operation?.name === 'merge' || siblings?.length)

/** Where the files of another working tree lie. */
export const siblingPrefix = (root: string, version: number = manifestVersion): string =>
  `${version === 1 ? 'work/.baton-worktree-' : 'sibling/'}${sha256(root).slice(0, 8)}/`

/** Every chunk that the checkpoint needs, once. */
export function chunksOf({ files }: StoredManifest): Chunk[] {
  return [...new Map(files.flatMap(({ chunks }) => chunks).map((chunk) => [chunk.hash, chunk])).values()]
}

function* faultsOfFiles(manifest: Manifest): Generator<string> {
  if (manifest.files.filter(({ role }) => role === 'transcript').length !== 1) yield 'It must hold one transcript'
  if (totalBytes(manifest) > limits.bytes) yield 'It holds more than 8 GB'
  for (const file of manifest.files) {
    if (!file.path.startsWith(`${file.role}/`) || !staysInside(pathInRole(file)))
      yield `${file.path} is not in its role`
    if (isSessionFile(file) && specialOnWindows(file.path)) yield `${file.path} is a name that Windows reserves`
    if (file.role === 'transcript' && file.bytes > limits.transcriptBytes) yield `${file.path} is over 4 GB`
    if (file.role === 'document' && file.bytes > limits.documentBytes) yield `${file.path} is over 256 MB`
  }
  yield* clashes(manifest.files.map(({ path }) => path))
}

function* faultsOfWork({ work, files, version }: Manifest): Generator<string> {
  const sizes = new Map(files.map(({ path, bytes }) => [path, bytes]))
  const siblings = (work?.siblings ?? []).map(({ root, changes }) => ({ changes, at: siblingPrefix(root, version) }))
  for (const { changes, at } of [{ changes: work?.changes ?? [], at: '' }, ...siblings]) {
    if (new Set(changes.map(({ path }) => path)).size < changes.length) yield 'A changed file is listed twice'
    for (const { path, file, index } of changes) {
      const [onDisk, staged] = [sizes.get(`${at}work/${path}`), sizes.get(`${at}staged/${path}`)]
      if (file && file !== 'omitted' && onDisk === undefined) yield `work/${path} is missing`
      if (mode.safeParse(index).success && staged === undefined) yield `staged/${path} is missing`
      const target = Math.max(file === 'link' ? (onDisk ?? 0) : 0, index === 'link' ? (staged ?? 0) : 0)
      if (target > 4096) yield `work/${path} is too long for a link`
    }
  }
}

function* clashes(paths: string[]): Generator<string> {
  const seen = new Set<string>()
  for (const path of paths) {
    if (seen.has(path)) yield `${path} is listed twice`
    seen.add(path)
  }
  for (const path of paths) {
    for (let end = path.indexOf('/'); end >= 0; end = path.indexOf('/', end + 1)) {
      if (seen.has(path.slice(0, end))) yield `${path.slice(0, end)} is both a file and a folder`
    }
  }
}

function checkWhole(manifest: Manifest, context: z.RefinementCtx): void {
  const [message] = faultsOfFiles(manifest).take(1).toArray().concat(faultsOfWork(manifest).take(1).toArray())
  if (message) context.addIssue({ code: 'custom', message })
}

const manifestSchema = fields.superRefine(checkWhole)

const storedFileSchema = fileSchema
  .extend({ chunks: z.array(chunkSchema) })
  .refine(({ bytes, chunks }) => bytes === sizeOf(chunks), 'Its size is not the sum of its chunks')

const storedManifestSchema = fields
  .extend({ files: z.array(storedFileSchema).max(limits.files) })
  .superRefine(checkWhole)

function parse<T>(schema: z.ZodType<T>, value: unknown): T {
  const version = (value as { version?: unknown } | null)?.version
  if (typeof version === 'number' && version > manifestVersion) {
    throw new Refusal(
      'newer-checkpoint',
      `This checkpoint comes from a newer release of Baton (format ${version}; this one reads up to ${manifestVersion}). Update Baton.`,
    )
  }
  const parsed = schema.safeParse(value)
  if (parsed.success) return parsed.data
  const [{ message, path } = { message: '', path: [] }] = parsed.error.issues
  const place = path.length > 0 ? ` (at ${path.join('.')})` : ''
  throw new Refusal('bad-manifest', `This checkpoint's manifest cannot be used: ${message}${place}.`)
}

/** The one check of a manifest's paths, sizes and ids. Unknown fields are dropped. */
export const parseManifest = (value: unknown): Manifest => parse(manifestSchema, value)
export const parseStoredManifest = (value: unknown): StoredManifest => parse(storedManifestSchema, value)
