import { z } from 'zod'
import { largestPacket, readSettings, writeSettings } from '../store/settings.ts'
import { operation } from './define-operation.ts'

export const settingsOperations = {
  settings: operation({
    summary: 'Show the settings, after changing those that are given',
    who: 'person',
    input: z
      .object({
        terminal: z.string().describe('Command that opens a terminal, with {script} for the file to run'),
        contextThreshold: z.number().min(0.1).max(1).describe('Share of the compaction point that raises a relief'),
        packetSize: z
          .number()
          .int()
          .min(10_000)
          .max(largestPacket)
          .describe(
            "How many characters a packet has at most. It never takes more than a fifth of the successor's context window",
          ),
        hiddenFolders: z.array(z.string()).describe('A folder whose sessions are left out of lists'),
        checkpointCapBytes: z.number().int().positive().describe('Disk space for checkpoints'),
        sidebar: z
          .enum(['ask', 'yes', 'no'])
          .describe("Show received sessions in the sidebar of their agent's own app"),
        syncExpiryDays: z.number().positive().describe('How long a sent checkpoint stays in the sync store'),
        theme: z.enum(['system', 'light', 'dark']).describe("The window's theme"),
        startAtLogin: z.boolean().describe('Start the window at login'),
        notify: z.enum(['all', 'blocked', 'none']).describe('Which agents that wait for you bring a notification'),
        notifyCommand: z.string().describe('Command that gets each notice as JSON on stdin. Empty for none'),
        setupOffered: z.boolean().describe('Whether the window has offered set-up'),
      })
      .partial(),
    run({ store }, changes) {
      if (Object.keys(changes).length > 0) writeSettings(store, changes)
      return readSettings(store)
    },
  }),
}
