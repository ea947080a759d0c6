/** The fields that Baton reads. The file is another program's, so any of them may be missing or of another type. */
export interface ClaudeRecord {
  type?: string
  subtype?: string
  uuid?: string
  parentUuid?: string | null
  sessionId?: string
  agentId?: string
  timestamp?: string
  version?: string
  cwd?: string
  gitBranch?: string
  entrypoint?: string
  permissionMode?: unknown
  slug?: string
  isSidechain?: boolean
  isMeta?: boolean
  isCompactSummary?: boolean
  origin?: { kind?: string }
  promptSource?: string
  planContent?: string
  forkedFrom?: { sessionId?: string }
  message?: {
    id?: string
    model?: string
    content?: unknown
    stop_reason?: string | null
    usage?: Record<string, unknown>
  }
  requestedModel?: string
  isApiErrorMessage?: boolean
  apiErrorIsTransient?: boolean
  error?: unknown
  apiError?: string
  quotaLimits?: { status?: string; resetsAt?: unknown }
  toolUseResult?: ToolUseResult
  toolDenialKind?: string
  toolCallEnded?: string
  userFeedback?: string
  permissionDecision?: { source?: string }
  attachment?: {
    type?: string
    prompt?: unknown
    commandMode?: string
    isMeta?: boolean
    origin?: { kind?: string }
    snapshot?: { additionalWorkingDirectories?: unknown }
  }
  compactMetadata?: { trigger?: string; preTokens?: number; postTokens?: number }
  operation?: string
  content?: unknown
  customTitle?: string
  aiTitle?: string
  summary?: string
  leafUuid?: string
  relocatedCwd?: string
  prUrl?: string
  provider?: string
}

interface ToolUseResult {
  interrupted?: boolean
  backgroundTaskId?: string
  stdout?: string
  persistedOutputPath?: string
  status?: string
  content?: unknown
  file?: { content?: string }
  gitOperation?: { commit?: { sha?: string } }
  agentId?: string
  answers?: unknown
  plan?: string
  task?: { id?: string; status?: string; output?: string; exitCode?: number | null }
}

export interface ContentBlock {
  type?: string
  text?: string
  id?: string
  name?: string
  input?: Record<string, unknown>
  tool_use_id?: string
  content?: unknown
  is_error?: boolean
}

export const stringOr = (value: unknown): string | undefined =>
  typeof value === 'string' && value !== '' ? value : undefined

const isObject = (value: unknown): boolean => typeof value === 'object' && value !== null

export function blocksOf(content: unknown): ContentBlock[] {
  if (typeof content === 'string') return [{ type: 'text', text: content }]
  if (!Array.isArray(content)) return []
  return content.every(isObject) ? content : content.filter(isObject)
}

export function contentTexts(content: unknown): string[] {
  if (typeof content === 'string') return [content]
  return blocksOf(content).flatMap(({ type, text }) => (type === 'text' && typeof text === 'string' ? text : []))
}

/** Of a long output the model sees only a preview, but the record holds up to 30,000 characters. */
export function outputOf({ content }: ContentBlock, { toolUseResult }: ClaudeRecord): string {
  const stdout = toolUseResult?.persistedOutputPath && stringOr(toolUseResult.stdout)
  return stdout && stdout.length < 29_000 ? stdout : contentTexts(content).join('\n')
}

export function recordTime({ timestamp }: ClaudeRecord): number | undefined {
  return (typeof timestamp === 'string' && Date.parse(timestamp)) || undefined
}

const naming = new Map<unknown, boolean>()

/** From 2.1.199 a record says whether a person typed it. A resumed file mixes versions. */
export function namesAuthors(version: unknown): boolean {
  if (typeof version !== 'string') return false
  if (!naming.has(version)) {
    const [major = 0, minor = 0, patch = 0] = version.split('.').map(Number.parseFloat)
    naming.set(version, major * 1e8 + minor * 1e4 + patch >= 2_0001_0199)
  }
  return naming.get(version) === true
}

const sideTypes =
  /^(?:summary|file-history-|queue-operation|(?:custom|ai)-title|agent-name|last-prompt|(?:permission-)?mode$|api-request|atis-latch|bridge-session|relocated)/

export function isClaudeRecord(record: ClaudeRecord): boolean {
  const { type, uuid, message } = record
  return (
    typeof type === 'string' && (typeof uuid === 'string' || sideTypes.test(type) || (type === 'user' && !!message))
  )
}
