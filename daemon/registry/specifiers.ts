import { isBuiltin } from 'node:module'

// Code is searched as text. Watching it load would miss whatever it imports only when it is called.

const SPECIFIER = /\b(?:from|import|(?:import|require|resolve)\s*\()\s*["'`]([^"'`\s]+)["'`]/g
const ANY_STRING = /["'`]([^"'`\s]+)["'`]/g
/** Code that loads modules by some name of its own, or through a variable. */
const INDIRECT = /\bcreateRequire\b|\b(?:import|require)\s*\(\s*[\w$]/
const NEVER_RUN = /^[ \t]*(?:\/\/.*|\/?\* .*|\/\*\* .*|(?:import|export) type\s[^'"=]*from.*)/gm
const PACKAGE_NAME = /^(?!\.\.?(?:\/|$))(?:@[\w.-]+\/)?[\w.-]+(?=\/|$)/

const matchesIn = (text: string, pattern: RegExp) =>
  Array.from(text.matchAll(pattern), (match) => match[1] ?? '')

/** What a module imports or requires by name. */
export function specifiersIn(code: string): string[] {
  return matchesIn(code.replace(NEVER_RUN, ''), SPECIFIER)
}

/** The same, and where a module's imports cannot be told, every string that might be one. */
export function possibleSpecifiersIn(code: string): string[] {
  return INDIRECT.test(code)
    ? matchesIn(code.replace(NEVER_RUN, ''), ANY_STRING)
    : specifiersIn(code)
}

/** The package that a specifier names, unless that is Node's, trawld itself, or only types. */
export function packageNameOf(specifier: string): string | undefined {
  const name = PACKAGE_NAME.exec(specifier)?.[0]
  if (isBuiltin(specifier) || name === 'trawld' || name?.startsWith('@types/')) return undefined
  return name
}
