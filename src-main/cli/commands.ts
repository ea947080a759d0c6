import { Argument, Command, InvalidArgumentError, Option } from 'commander'
import type { z } from 'zod'
import type { Operation, Operations } from '../api/define-operation.ts'
import { sessionOperations } from '../api/sessions.ts'

export type Perform = (name: string, input: Record<string, unknown>, json: boolean) => Promise<void>

const kebab = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)

/** The schema under any `optional` and `default`, with the help written on any of them. */
function describe(schema: z.ZodType): { bare: z.ZodType; help: string; short?: string; required: boolean } {
  let bare = schema
  let meta = { ...schema.meta() }
  while ('innerType' in bare.def) {
    bare = bare.def.innerType as z.ZodType
    meta = { ...bare.meta(), ...meta }
  }
  const item = bare.def.type === 'array' ? (bare as z.ZodArray<z.ZodType>).element : bare
  const choices = item.def.type === 'enum' ? ` (${(item as z.ZodEnum).options.join(', ')})` : ''
  const short = meta.short as string | undefined
  return { bare, help: (meta.description ?? '') + choices, short, required: bare === schema }
}

function parseValue(schema: z.ZodType, text: string, previous: unknown): unknown {
  switch (schema.def.type) {
    case 'array':
      return [
        ...((previous ?? []) as unknown[]),
        parseValue((schema as z.ZodArray<z.ZodType>).element, text, undefined),
      ]
    case 'number':
      if (text.trim() === '' || Number.isNaN(Number(text))) throw new InvalidArgumentError('It must be a number.')
      return Number(text)
    case 'object':
    case 'record':
      try {
        return JSON.parse(text)
      } catch {
        throw new InvalidArgumentError('It must be JSON.')
      }
    default:
      return text
  }
}

function addField(command: Command, name: string, schema: z.ZodType, positional: boolean): void {
  const { bare, help, short, required } = describe(schema)
  const parse = (text: string, previous: unknown): unknown => parseValue(bare, text, previous)
  if (positional) {
    const label = kebab(name) + (bare.def.type === 'array' ? '...' : '')
    command.addArgument(new Argument(required ? `<${label}>` : `[${label}]`, help).argParser(parse))
  } else if (bare.def.type === 'boolean') {
    // A boolean flag is listed in the form that changes its default. One with no default is listed in both forms.
    const fallback = schema.safeParse(undefined).data
    command.addOption(new Option(`${short ? `-${short}, ` : ''}--${kebab(name)}`, help).hideHelp(fallback === true))
    const opposite = fallback === true ? `Do not ${help.charAt(0).toLowerCase()}${help.slice(1)}` : 'The opposite'
    command.addOption(new Option(`--no-${kebab(name)}`, opposite).hideHelp(fallback === false))
  } else {
    const flags = `${short ? `-${short}, ` : ''}--${kebab(name)} <value>`
    command.addOption(new Option(flags, help).argParser(parse).makeOptionMandatory(required))
  }
}

function addOperation(
  command: Command,
  name: string,
  { summary, input, args = [] }: Operation,
  perform: Perform,
): void {
  command.description(summary).option('--json', 'Print one JSON value')
  const fields = input.shape as Record<string, z.ZodType>
  for (const field of new Set([...args, ...Object.keys(fields)])) {
    addField(command, field, fields[field] as z.ZodType, args.includes(field))
  }
  // Free text may start with a dash, so there an unknown flag is an argument. One too many is still an error.
  if (args.some((field) => ['text', 'phrase', 'target'].includes(field))) command.allowUnknownOption()
  command.action(() => {
    const { json, ...options } = command.opts()
    const given = args
      .map((field, index) => [field, command.processedArgs[index]])
      .filter(([, value]) => value !== undefined)
    return perform(name, { ...options, ...Object.fromEntries(given) }, Boolean(json || command.optsWithGlobals().json))
  })
}

/**
 * Loads only the typed command's operations where it can, so that it starts quickly. Help and suggestions need all of
 * them.
 */
export async function loadOperations(typed: string | undefined): Promise<Operations> {
  const isTyped = ([name]: [string, Operation]): boolean => name.split(' ')[0] === typed
  const reading = Object.entries<Operation>(sessionOperations)
  const all = reading.some(isTyped) ? reading : [...(await import('../api/operations.ts')).operations]
  return new Map(all.some(isTyped) ? all.filter(isTyped) : all)
}

/** The command line, derived from the operations: `relief approve` becomes `approve` under `relief`. */
export function buildProgram(version: string, operations: Operations, perform: Perform): Command {
  const program = new Command('baton')
    .version(version)
    .option('--json', 'Print one JSON value')
    .enablePositionalOptions()
    .exitOverride()
  for (const [name, operation] of operations) {
    let command = program
    for (const word of name.split(' ')) {
      const parent = command
      command =
        parent.commands.find((child) => child.name() === word) ?? parent.command(word, { hidden: operation.hidden })
      if (parent !== program && !operation.hidden && !operations.has(parent.name())) {
        parent.description([parent.description(), word].filter(Boolean).join(' | '))
      }
    }
    addOperation(command, name, operation, perform)
  }
  return program
}
