import picomatch from 'picomatch'
import { z } from 'zod'
import { resolvePath } from '../options.ts'

/** What operating systems, editors and Office leave beside people's files. */
const temporaryFile =
  /^(~\$.*|.*~|thumbs\.db|desktop\.ini|\$recycle\.bin|system volume information|lost\+found)$/is

/** Slips that leave a valid glob which matches nothing, and so would let everything through. */
const mistakes: [sign: RegExp, message: string][] = [
  [/^[“”„‘’«»]|[“”‘’«»]$/, 'it has curly quotes, which are not read as quotes; use straight ones'],
  // In double quotes, YAML turns the `\n` of `private\notes` into a control character.
  [/\\(?![[\]{}()])|\p{Cc}/u, 'it has a backslash or a line break; divide folders with /'],
  [/^!/, 'a glob cannot be negated with !; use `exclude`'],
  [
    /[,;]\s|\.\w+[,; ]\*|[,;]\//,
    'it looks like several globs in one; write a list, as in ["a", "b"]',
  ],
]

/** Says what was mistyped in an `include` or `exclude` pattern, if anything was. */
export function mistakeInGlob(glob: string): string | undefined {
  return mistakes.find(([sign]) => sign.test(glob))?.[1]
}

/** A comma belongs between braces, or in brackets if a name really has one. */
function hasBareComma(glob: string): boolean {
  return glob.replace(/\{.*\}|\[.*?\]/g, '').includes(',')
}

const glob = z
  .string()
  .max(1000)
  .regex(/[^./]/, 'expected a glob such as *.pdf or docs/old')
  .superRefine((text, context) => {
    const mistake = hasBareComma(text)
      ? 'it looks like several globs in one; write a list, or [,] for a comma in a name'
      : mistakeInGlob(text)
    if (mistake) context.addIssue(mistake)
  })

/** The options that choose among paths, to spread into a plugin's `config`. */
export const pathOptions = {
  include: z
    .array(glob)
    .default([])
    .describe('Globs of the files or folders to take. By default, all.'),
  exclude: z
    .array(glob)
    .default([])
    .describe('Globs of the files or folders to leave out. It wins over `include`.'),
  hidden: z.boolean().default(false).describe('Also takes names that start with a dot.'),
}

/** The values of `pathOptions`. */
export type PathOptions = z.output<z.ZodObject<typeof pathOptions>>

/** Names the rule that keeps a path out, if one does. A folder's path ends with `/`. */
export type PathRules = (path: string) => string | undefined

/** As in .gitignore: a bare name matches at any depth, and a folder's glob covers all below it. */
function compile(pattern: string): RegExp {
  // picomatch would read the brackets of "Program Files (x86)" as a group.
  const path = pattern
    .normalize()
    .replace(/^\.?\/|\/$/g, '')
    .replace(/(?<!\\)[()|+"]/g, '\\$&')
  const anchored = pattern.slice(0, -1).includes('/')
  const options = { dot: true, noextglob: true, fastpaths: false, strictSlashes: true }
  const { source } = picomatch.makeRe(anchored ? path : `**/${path}`, options)
  return new RegExp(source.replace(/\$$/, pattern.endsWith('/') ? '/' : '(?:/|$)'), 'is')
}

/** A glob that spells out the root's own path also stands for the rest of it. */
function readingsOf(pattern: string, root?: string): RegExp[] {
  const absolute = /^~?\//.test(pattern) ? resolvePath('/', pattern) : ''
  const isInside = root !== undefined && `${absolute}/`.startsWith(`${root}/`)
  return (isInside ? [pattern, absolute.slice(root.length) || '**'] : [pattern]).map(compile)
}

/** Compiles `pathOptions` for relative paths that are divided by `/`, below a local `path` if any. */
export function createPathRules(options: PathOptions & { path?: string }): PathRules {
  const include = options.include.map((pattern) => readingsOf(pattern, options.path))
  const exclude = options.exclude.map((pattern) => readingsOf(pattern, options.path))
  return (path) => {
    for (const name of path.split('/')) {
      if (!options.hidden && name.startsWith('.')) return `${name} is hidden, and \`hidden\` is off`
      if (temporaryFile.test(name)) return `${name} is a temporary or system file`
    }
    // macOS stores accents decomposed, and people type them composed.
    const matches = (readings: RegExp[]) => readings.some((one) => one.test(path.normalize()))
    const excluded = exclude.findIndex(matches)
    if (excluded >= 0) return `it matches \`exclude\` pattern ${options.exclude[excluded]}`
    if (include.length === 0 || path.endsWith('/')) return undefined
    return include.some(matches) ? undefined : 'it matches no `include` pattern'
  }
}

/** Whether an `include` pattern spells out a file's own name, unlike `*.pem` or its folder's. */
export function createNameTest(options: PathOptions & { path?: string }) {
  const naming = options.include.flatMap((pattern) => {
    const name = pattern.slice(pattern.lastIndexOf('/') + 1)
    if (name === '' || /[*?]/.test(name)) return []
    return { name: compile(name), readings: readingsOf(pattern, options.path) }
  })
  return (given: string): boolean => {
    const path = given.normalize()
    const own = path.slice(path.lastIndexOf('/') + 1)
    return naming.some(
      ({ name, readings }) => name.test(own) && readings.some((it) => it.test(path)),
    )
  }
}

/**
 * Spells a file name as text that no other name shares. In one that is not UTF-8, or that has
 * U+FFFD, each byte above 127 becomes U+FFFD and two hex digits.
 */
export function nameFromBytes(bytes: Buffer): string {
  const name = bytes.toString()
  if (!name.includes('\uFFFD')) return name
  const spell = (byte: string) => `\uFFFD${byte.charCodeAt(0).toString(16).toUpperCase()}`
  return bytes.toString('latin1').replace(/[\x80-\xff]/g, spell)
}
