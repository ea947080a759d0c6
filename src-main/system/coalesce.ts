/** Runs `work` one call at a time. Any number of requests during a run lead to exactly one more run. */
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
