const mostAtOnce = 6

/** Does a few at a time. After a failure it starts no more, and lets those under way end before it throws. */
export async function eachAtOnce<T>(items: T[], work: (item: T) => Promise<unknown>): Promise<void> {
  const rest = items.toReversed()
  const worker = async (): Promise<void> => {
    try {
      while (rest.length > 0) await work(rest.pop() as T)
    } catch (error) {
      rest.length = 0
      throw error
    }
  }
  const outcomes = await Promise.allSettled(Array.from({ length: mostAtOnce }, worker))
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason
}
