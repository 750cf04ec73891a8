import { alternatives, isRecord, type JsonSchema, mapMembers } from './json-schema.ts'
import { type Path, type Problem, suggestion } from './problems.ts'

const booleans = new Map([
  ['true', true],
  ['yes', true],
  ['on', true],
  ['false', false],
  ['no', false],
  ['off', false],
])

/** The environment gives only text, and people quote numbers. */
function fromText(text: string, types: Set<string>): unknown {
  if (types.has('string')) return text
  if ((types.has('number') || types.has('integer')) && /^\s*-?\d+(\.\d+)?\s*$/.test(text)) {
    return Number(text)
  }
  return (types.has('boolean') ? booleans.get(text.toLowerCase()) : undefined) ?? text
}

/** Finding the nearest valid name takes time, and nobody reads more problems than this. */
const MAX_PROBLEMS = 100

function walk(given: unknown, schemas: JsonSchema[], path: Path, problems: Problem[]): unknown {
  if (problems.length >= MAX_PROBLEMS) return undefined
  const types = new Set(schemas.flatMap(({ type }) => type ?? []))
  if (types.size === 0 || given === undefined) return given
  // A key with nothing after it is as good as absent.
  if (given === null) return types.has('null') || typeof path.at(-1) === 'number' ? null : undefined

  let value: unknown =
    types.size === 1 && types.has('array') && !Array.isArray(given) ? [given] : given
  if (typeof value === 'string') value = fromText(value, types)

  if (Array.isArray(value) && types.size === 1 && types.has('object')) {
    problems.push({ path, message: 'expected lines of "name: value", not a list; drop the dashes' })
    return undefined
  }

  const choices = schemas.flatMap((schema) => schema.enum ?? []).map(String)
  const onlyChoices = schemas.every((schema) => schema.enum || !schema.type)
  if (typeof value === 'string' && onlyChoices && !choices.includes(value)) {
    problems.push({ path, message: `unknown value; ${suggestion(value, choices)}` })
  }

  const isClosed = isRecord(value) && schemas.some(({ properties }) => properties)
  return mapMembers(value, schemas, (member, memberSchemas, key) => {
    if (memberSchemas.length > 0 || !isClosed) {
      return walk(member, memberSchemas, [...path, key], problems)
    }
    if (problems.length >= MAX_PROBLEMS) return undefined
    const valid = schemas.flatMap(({ properties = {} }) => Object.keys(properties))
    problems.push({
      path: [...path, key],
      message: `unknown key; ${suggestion(String(key), valid)}`,
    })
    return undefined
  })
}

/**
 * Reads a value as people write it: one thing for a list of one, a number or a boolean as text,
 * an empty section. Unknown keys and choices are reported, with the nearest valid one.
 */
export function conform(
  value: unknown,
  schema: JsonSchema,
  path: Path,
  problems: Problem[],
): unknown {
  return walk(value, alternatives([schema]), path, problems)
}
