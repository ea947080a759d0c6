import { join } from 'node:path'
import { parse } from 'jsonc-parser'
import { locateFolder } from '../../system/worktree.ts'
import { readSideFile } from '../folders.ts'
import type { Permissions } from '../permissions.ts'
import { asList, asRecord, asRecords, asText } from '../values.ts'
import { config } from './config.ts'

const read = (...path: string[]): Record<string, unknown> => asRecord(parse(readSideFile(join(...path))))

// Its `defaultPermissionMode` does not apply to a resumed session, which every successor is.
export const permissions: Permissions = {
  readRules(machine, cwd) {
    const folder = config.folder(machine)
    const { worktree } = locateFolder(machine, cwd)
    const project = ['settings.json', 'settings.local.json'].map((name) => read(worktree, '.github', 'copilot', name))
    const files = [read(folder, 'settings.json'), ...project]
    const saved = asRecord(asRecord(read(folder, 'permissions-config.json').locations)[worktree])
    const approvals = asRecords(saved.tool_approvals)
      .filter(({ serverName }) => serverName !== 'baton')
      .map(
        ({ kind, commandIdentifiers, serverName }) =>
          asList(commandIdentifiers).join(', ') || asText(serverName ?? kind),
      )
    return {
      forbids: {
        deniedUrls: files.flatMap(({ deniedUrls }) => asList(deniedUrls).map(asText)),
        sandbox: files.some(({ sandbox }) => asRecord(sandbox).enabled) ? ['on'] : [],
      },
      allows: approvals.map((text) => ({ text, isFixed: true })),
    }
  },
}
