import { join } from 'node:path'
import { readSideFile } from '../folders.ts'

/** Codex's app saves a long paste as a file in its own folder, and the prompt only names that file. */
const named = /^## .*[\\/]attachments[\\/]([\w-]+)[\\/](pasted-text[\w-]*\.txt)\s*$/gm

export const isPastedPath = (path: string): boolean => /^attachments\/[\w-]+\/pasted-text[\w-]*\.txt$/.test(path)

/**
 * The pasted files that a prompt names, relative to Codex's folder. The rest of each path is ignored, since a transcript
 * may come from another machine and must not be able to name any other file.
 */
export const pastedPaths = (prompt: string): string[] =>
  [...prompt.matchAll(named)].map(([, folder, name]) => `attachments/${folder}/${name}`)

/** The texts of those files that are still in the store. */
export const readPasted = (store: string | undefined, prompt: string): string[] =>
  store === undefined ? [] : pastedPaths(prompt).flatMap((path) => readSideFile(join(store, path)).trimEnd() || [])
