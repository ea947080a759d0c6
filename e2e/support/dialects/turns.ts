/** Parts a conversation at the model's last reply. `prompt` is the new text, less tool results. */
export function splitTurns(turns, isModel, partsOf) {
  const at = turns.findLastIndex(isModel) + 1
  const fresh = turns.slice(at)
  const parts = fresh.filter(({ role, type }) => role === 'user' || type === 'agent_message').flatMap(partsOf)
  const prompt = parts
    .map((part) => (typeof part === 'string' ? part : (part.text ?? part.encrypted_content ?? '')))
    .join('\n')
  return { history: turns.slice(0, at), fresh, prompt }
}
