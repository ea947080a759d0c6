/** Tools that search, fetch, ask, wait, or keep the agent's own lists. */
const readOnly =
  /^(?:read|view|grep|rg|glob|ls|list|search|web|google|fetch|get|lsp$|codesearch|tool_?search|todo|write_todos|update_(?:plan|topic|goal)|task(?:create|update|list|get|output|stop)|bashoutput|kill|stop_|wait|ask|question|request_user|(?:enter|exit)_?plan|skill|activate_skill|report_?(?:intent|findings)|schedule|cron|think|sql$|close_agent)/i

/** An MCP server names its own tools, so only a verb that plainly reads counts. */
const readOnlyOnServer =
  /__(?:[a-z]+[-_])?(?:get|list|read|search|find|fetch|resolve)(?![a-z])(?!.*(?:replace|write|edit))/

/** Baton's own tools, under any agent's prefix. They come between an agent's last check and its handoff. */
const isBatons = /^(?:mcp_+)?baton[-_]|^(?:handoff_\w+|claim|release|note|acknowledge|inbox|status|whoami)$/

/** Whether a tool that is neither a shell nor an editor is known to change no file. */
export const isReadOnlyTool = (tool: string): boolean =>
  isBatons.test(tool) ||
  (tool.startsWith('mcp__') ? readOnlyOnServer.test(tool) : readOnly.test(tool) && !/replace|edit/i.test(tool))

/** Whether a tool only hands work to a subagent, whose own calls say what changed. */
export const isDelegation = (tool: string): boolean => /^(?:agent|task|spawn_agent|invoke_agent)$/i.test(tool)

/** Whether a tool only passes input to, or runs, commands that are calls of their own. */
export const isShellPlumbing = (tool: string): boolean => /^(?:write_stdin|exec)$/.test(tool)
