/** Runs `work` once at a time; a request during a run leads to one more. */
export function coalesce(work: () => Promise<void>): { request(): void; done(): Promise<void> } {
  let running: Promise<void> | undefined
  let again = false
  async function run(): Promise<void> {
    while (again) {
      again = false
      await work()
    }
    running = undefined
  }
  return {
    request() {
      again = true
      running ??= run()
    },
    done: async () => running,
  }
}
