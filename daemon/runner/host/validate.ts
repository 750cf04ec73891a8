import {
  type AclLevel,
  type ItemInput,
  type Json,
  type Outcome,
  PermanentError,
  type RawDocument,
  z,
} from 'trawld/sdk'
import { isPlainId, itemSchema, MAX_JSON_LENGTH } from '../../config/item-schema.ts'
import { itemStatuses } from '../../lists.ts'
import { firstProblem } from './load-plugin.ts'

// Plugins are not type-checked before they run, so nothing that they return is taken on trust.

/** Compiling takes about 10 ms in all, which a small run never wins back. */
const USES_BEFORE_COMPILING = 100
const uses = new Map<z.ZodType, number>()
const compiled = new Map<z.ZodType, z.ZodType>()

function fastestForm<T>(schema: z.ZodType<T>): z.ZodType<T> {
  const known = compiled.get(schema)
  if (known) return known as z.ZodType<T>
  const count = (uses.get(schema) ?? 0) + 1
  uses.set(schema, count)
  if (count === USES_BEFORE_COMPILING) compiled.set(schema, z.compile(schema))
  return schema
}

export function checked<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const { data, error } = fastestForm(schema).safeParse(value)
  if (error) throw new PermanentError(`${what} is not valid: ${firstProblem(error)}`)
  return data
}

/** Sources often give `null` for what they lack. */
const optional = <T>(schema: z.ZodType<T>) =>
  schema.nullish().transform((value) => value ?? undefined)

/** As seconds, this would be past the year 5000; as milliseconds, it is in 1973. */
const FIRST_MILLISECONDS = 1e11
const inMilliseconds = (time: unknown) =>
  typeof time === 'number' && time < FIRST_MILLISECONDS ? time * 1000 : time

const isBody = (body: unknown) => body instanceof Uint8Array || body instanceof Blob
const text = z.string().nullish()
const remark = optional(z.string().transform((text) => text.slice(0, 2000)))
const names = z.array(z.string()).optional()
const documentSchema = z.object({
  url: text,
  title: text,
  text,
  body: z.custom(isBody, 'expected a Blob or a Uint8Array').nullish(),
  mimeType: text,
  warning: remark.catch(undefined),
  modified: z.preprocess(inMilliseconds, z.coerce.date('expected a date')).nullish(),
  fields: z.record(z.string(), z.unknown()).nullish(),
  vector: z.array(z.number()).nullish(),
  // Strict, and never null: a misspelt or missing list must not open a document to everyone.
  acl: z.array(z.strictObject({ allow: names, deny: names, except: names })).optional(),
})

const MAX_DEPENDENCIES = 32
const dependencySchema = z.object({
  id: itemSchema.shape.id,
  version: itemSchema.shape.version,
  duplicate: optional(z.boolean()),
})

const outcomeSchema = z.object({
  status: z.enum(itemStatuses),
  version: itemSchema.shape.version,
  code: optional(z.number()),
  bytes: optional(z.int().nonnegative()),
  reason: remark,
  warning: remark,
  shown: optional(z.string()),
  sensitive: optional(z.boolean()),
  dependsOn: optional(z.array(dependencySchema).max(MAX_DEPENDENCIES)),
  acl: documentSchema.shape.acl,
  links: z.unknown().optional(),
  document: z.unknown().optional(),
})

const writeResultSchema = optional(
  z.object({
    failures: z
      .array(
        z.object({ key: z.string(), reason: z.coerce.string(), retry: z.boolean().optional() }),
      )
      .optional(),
  }),
)

const listedSchema = z.object({
  key: z.string().regex(/^[0-9a-f]{32}$/, 'expected the 32 hex digits that it was written with'),
  id: optional(z.string()),
  part: optional(z.int().nonnegative()),
})

const seedResultSchema = z.object({
  cursor: z.unknown().optional(),
  complete: z.boolean().optional(),
})

/** A copy of `value` as it will be read back, if it is JSON of a size fit for a record. */
export function smallJson(value: unknown, what: string): Json | undefined {
  const text = JSON.stringify(value)
  if (text === undefined) return undefined
  if (text.length > MAX_JSON_LENGTH) throw new PermanentError(`${what} is over the limit of 64 kB`)
  return JSON.parse(text)
}

export function checkItems(items: unknown): ItemInput[] {
  const list: unknown[] = Array.isArray(items) ? items : [items]
  return list.map((item) => {
    if (isPlainId(item)) return item
    return checked(itemSchema, typeof item === 'object' ? item : { id: item }, 'an enqueued item')
  })
}

/** A page has thousands of blocks, so they are checked where they are, and not copied. */
function areSpansOf(text: unknown, blocks: unknown): boolean {
  if (typeof text !== 'string' || !Array.isArray(blocks)) return false
  const { length } = text
  for (const block of blocks) {
    const isSpan = block?.start >= 0 && block.start <= block.end && block.end <= length
    if (!isSpan || typeof block.type !== 'string') return false
  }
  return true
}

/** `unknownKey` hears of keys that no output would get. */
export function checkDocument(value: unknown, unknownKey: (key: string) => void): RawDocument {
  const parsed: Record<string, unknown> = checked(documentSchema, value, 'the document')
  const document: Record<string, unknown> = {}
  for (const key in value as object) {
    if (!(key in documentSchema.shape) && key !== 'id' && key !== 'blocks') unknownKey(key)
  }
  const { blocks } = value as RawDocument
  if (areSpansOf(parsed.text, blocks)) document.blocks = blocks
  for (const key in parsed) {
    const member = parsed[key] ?? undefined
    if (member !== undefined) document[key] = member instanceof Date ? member.toISOString() : member
  }
  // A copy, since the plugin may use its buffer again.
  if (document.body instanceof Uint8Array) document.body = Buffer.from(document.body)
  return document
}

export function checkAcl(value: unknown): AclLevel[] | undefined {
  return checked(documentSchema.shape.acl, value, 'the acl')
}

export function checkOutcome(value: unknown) {
  return checked(outcomeSchema, value, 'the outcome') as Omit<
    z.output<typeof outcomeSchema>,
    'status'
  > &
    Pick<Outcome, 'status'>
}

export function checkWriteResult(value: unknown) {
  // A write that ends in `array.push(…)` or the like returns a value that means nothing.
  if (typeof value !== 'object' || Array.isArray(value)) return []
  return checked(writeResultSchema, value, 'the result')?.failures ?? []
}

export function checkListedRecord(value: unknown) {
  return checked(
    listedSchema,
    typeof value === 'object' ? value : { key: value },
    'a listed record',
  )
}

export function checkSeedResult(value: unknown) {
  if (typeof value !== 'object' || value === null) return {}
  if (Array.isArray(value)) {
    throw new PermanentError('it returned an array; pass items to queue.enqueue() instead')
  }
  const { cursor, complete } = checked(seedResultSchema, value, 'the result')
  return { cursor: smallJson(cursor, 'the cursor'), complete }
}
