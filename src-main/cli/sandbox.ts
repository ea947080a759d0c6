import { accessSync, constants } from 'node:fs'
import { dirname } from 'node:path'
import type { Caller, Operation } from '../api/define-operation.ts'
import { codeOf, Refusal } from '../system/errors.ts'
import { dataFolder, type Machine } from '../system/machine.ts'

function canWrite(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK)
    return true
  } catch (error) {
    if (codeOf(error) === 'ENOENT' && dirname(folder) !== folder) return canWrite(dirname(folder))
    return !['EROFS', 'EACCES', 'EPERM'].includes(codeOf(error) ?? '')
  }
}

/**
 * An agent's sandbox may let its shell read Baton's data but not write it. Read-only commands then run on a copy in
 * memory. Others are refused with the name of the MCP tool to use, since the MCP server runs outside the sandbox.
 */
export function allowForSandbox(machine: Machine, caller: Caller, operation?: Operation): Machine {
  if (caller.kind !== 'agent' || operation?.who !== 'anyone' || canWrite(dataFolder(machine))) return machine
  if (operation.effect === 'reads' || operation.effect === 'marks-read') return { ...machine, dataIsReadOnly: true }
  const advice = operation.tool
    ? `Call Baton's MCP tool "${operation.tool}" instead. If you have no such tool, ask the person to run \`baton setup\`.`
    : 'Run it outside the sandbox, or ask the person to.'
  throw new Refusal(
    'sandboxed',
    `This shell's sandbox cannot write to ${dataFolder(machine)}, so nothing was done. ${advice}`,
  )
}
