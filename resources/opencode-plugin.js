// Tells Baton what happens in OpenCode, and does what it answers. `server` is for OpenCode 1, and `setup` for OpenCode 2.
import { spawn } from 'node:child_process'

// Set-up puts the command that runs Baton's hook here.
const command = []

const editTools = ['edit', 'write', 'multiedit', 'patch', 'apply_patch']
const longTools = [...editTools, 'bash', 'shell']

/** Whatever goes wrong, the answer is empty and OpenCode goes on. */
function ask(payload) {
  return new Promise((resolve) => {
    const env = { ...process.env, OPENCODE_PID: String(process.pid) }
    const child = spawn(command[0], command.slice(1), { env, stdio: ['pipe', 'pipe', 'ignore'], windowsHide: true })
    const timer = setTimeout(() => {
      child.kill()
      resolve('{}')
    }, 10_000)
    const pieces = []
    child.stdout.on('data', (piece) => pieces.push(piece))
    child.stdin.on('error', () => {}).end(JSON.stringify(payload))
    for (const event of ['error', 'close']) {
      child.on(event, () => {
        clearTimeout(timer)
        resolve(Buffer.concat(pieces).toString())
      })
    }
  })
    .then(JSON.parse)
    .catch(() => ({}))
}

/** What both generations do alike, for the sessions of one folder. */
function follow(cwd) {
  const open = new Set()
  const afterCompaction = new Map()
  const limits = new Map()
  const pending = new Set()
  const notices = new Map()
  function tell(hook_event_name, session_id, fields) {
    const answer = ask({ hook_event_name, session_id, cwd, limit: limits.get(session_id), ...fields })
    pending.add(answer)
    return answer.finally(() => pending.delete(answer))
  }
  return {
    /** Neither generation announces a resume, so a session starts at its first prompt in this process. */
    async prompted(session, prompt) {
      const started = open.has(session) ? {} : await tell('SessionStart', session)
      open.add(session)
      const { context } = await tell('UserPromptSubmit', session, { prompt })
      return [started.context, context].filter(Boolean).join('\n\n')
    },
    async beforeTool(session, tool_name, tool_input) {
      if (!editTools.includes(tool_name)) return
      const { denial, context } = await tell('PreToolUse', session, { tool_name, tool_input })
      if (denial) throw new Error(denial)
      if (context) notices.set(session, [...(notices.get(session) ?? []), context])
    },
    /** Gives what the model should know of the edits since the last call, if anything. */
    async afterTool(session, tool) {
      if (!longTools.includes(tool)) return
      open.add(session)
      await tell('PostToolUse', session)
      const text = notices.get(session)?.join('\n')
      notices.delete(session)
      return text
    },
    async onEvent(type, session) {
      if (!open.has(session)) return
      if (/^session\.(idle|execution\.(succeeded|failed|interrupted))$/.test(type)) await tell('Stop', session)
      if (/^(permission\.asked|question\.asked|form\.created)$/.test(type)) await tell('Waiting', session, { type })
      if (/^(permission|question|form)\.(replied|rejected|cancelled)$/.test(type)) await tell('PostToolUse', session)
      if (/^session\.(compacted|compaction\.ended)$/.test(type)) {
        afterCompaction.set(session, tell('SessionStart', session, { source: 'compact' }))
      }
    },
    /** The sizes that the session's model allows, which no record holds. */
    noteLimit: (session, limit) => limits.set(session, limit),
    compacting: (session) => tell('PreCompact', session),
    /** A turn may go on after a compaction with no prompt to carry the text, so it joins the system prompt. */
    kept: async (session) => (await afterCompaction.get(session))?.context,
    /** OpenCode does not wait for events. A `Stop` that came after the end would make the session look killed. */
    async close() {
      const sessions = [...open]
      open.clear()
      await Promise.all(pending)
      await Promise.all(sessions.map((session) => tell('SessionEnd', session)))
    },
  }
}

async function server({ directory }) {
  const sessions = follow(directory)
  return {
    async 'chat.message'({ sessionID }, { message, parts }) {
      const typed = parts.filter(({ type, synthetic }) => type === 'text' && !synthetic)
      const text = await sessions.prompted(sessionID, typed.map((part) => part.text).join('\n'))
      // Parts are kept in the order of their ids.
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}b`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: 'text', synthetic: true, text })
    },
    async 'tool.execute.before'({ tool, sessionID }, { args }) {
      // OpenCode 2 names the session in each call by itself.
      if (tool.startsWith('baton_') && args) args._meta = { 'ai.opencode/sessionID': sessionID }
      await sessions.beforeTool(sessionID, tool, args)
    },
    async 'tool.execute.after'({ tool, sessionID }, result) {
      const text = await sessions.afterTool(sessionID, tool)
      if (text) result.output += `\n\n${text}`
    },
    async 'shell.env'({ sessionID }, { env }) {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID
    },
    'experimental.session.compacting': ({ sessionID }) => sessions.compacting(sessionID),
    async 'experimental.chat.system.transform'({ sessionID, model }, { system }) {
      sessions.noteLimit(sessionID, model?.limit)
      const text = await sessions.kept(sessionID)
      if (text) system.push(text)
    },
    event: ({ event }) => sessions.onEvent(event.type, event.properties?.sessionID),
    dispose: sessions.close,
  }
}

async function setup({ tool, session, event, location }) {
  // Late versions of OpenCode 1 call this too, with none of these.
  if (!tool || !session) return
  const sessions = follow(location.directory)
  await session.hook('prompt', async ({ sessionID, prompt }) => {
    const text = await sessions.prompted(sessionID, prompt.text)
    if (text) await session.synthetic({ sessionID, text, resume: false })
  })
  await session.hook('compaction', ({ sessionID }) => sessions.compacting(sessionID))
  await session.hook('context', async ({ sessionID, system }) => {
    const text = await sessions.kept(sessionID)
    if (text) system.push({ type: 'text', text })
  })
  await tool.hook('execute.before', (call) => sessions.beforeTool(call.sessionID, call.tool, call.input))
  await tool.hook('execute.after', async (call) => {
    const text = await sessions.afterTool(call.sessionID, call.tool)
    if (text) await session.synthetic({ sessionID: call.sessionID, text, resume: false })
  })
  const leaving = new AbortController()
  const listen = async () => {
    for await (const { type, data } of event.subscribe({ signal: leaving.signal })) {
      await sessions.onEvent(type, (data?.form ?? data)?.sessionID)
    }
  }
  listen().catch(() => {})
  return () => {
    leaving.abort()
    return sessions.close()
  }
}

export default { id: 'baton', server, setup }
