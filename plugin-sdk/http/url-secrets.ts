import type { z } from 'zod'

const NAME_ENDINGS = [
  'token|secret|password|passwd|signature|credential|jwt',
  '(?:api|access|auth|app|feed|private|secret|subscription)[_-]?key',
].join('|')
/** These may also choose a page, as `key=HANDBOOK` does. */
const AMBIGUOUS_NAMES = ['key', 'auth', 'pass', 'pwd']

/** Matches `?name=` and then the value, for each parameter whose name suggests a secret. */
export const SECRET_PARAMETER = new RegExp(
  String.raw`([?&](?:[\w-]{0,40}(?:${NAME_ENDINGS})|sig|${AMBIGUOUS_NAMES.join('|')})=)([^\s&#"\\]+)`,
  'gi',
)

const nameIn = (start: string) => start.slice(1, -1)

function isSecret(name: string, value: string): boolean {
  if (!AMBIGUOUS_NAMES.includes(name.toLowerCase())) return true
  const looksRandom = /[a-z]\d|\d[a-z]|[a-z\d]{20}/i.test(value)
  return looksRandom && value.length >= 10
}

/** The query parameters of an address that hold secrets, as they are written. */
export function secretParameters(href: string): { name: string; value: string }[] {
  return [...href.matchAll(SECRET_PARAMETER)]
    .map(([, start = '', value = '']) => ({ name: nameIn(start), value }))
    .filter(({ name, value }) => isSecret(name, value))
}

/** An address with the values of those parameters left blank. */
export function blankSecrets(href: string): string {
  return href.replace(SECRET_PARAMETER, (all, start, value) =>
    isSecret(nameIn(start), value) ? start : all,
  )
}

/** Marks an address whose query may hold a secret, so that changing that value redoes nothing. */
export function secretQuery<Schema extends z.ZodType>(schema: Schema): Schema {
  return schema.meta({ ...schema.meta(), secretQuery: true })
}
