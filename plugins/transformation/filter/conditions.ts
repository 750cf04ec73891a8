import mime from 'mime'
import picomatch from 'picomatch'
import { byteSize, type IdentifiedDocument, z } from 'trawld/sdk'
import { unrounded } from 'trawld/sdk/content'

const pattern = z.string().superRefine((source, context) => {
  try {
    new RegExp(source)
  } catch (error) {
    context.addIssue((error as Error).message)
  }
})

const mediaType = z.string().regex(/^[^\s/;]+\/[^\s/;]+$/, 'expected a type such as text/html')
const scalar = z.union([z.string(), z.number(), z.boolean()])

export const conditions = z
  .object({
    types: z
      .array(mediaType)
      .min(1)
      .describe(
        'Its media type is one of these, such as `text/*`. Parameters such as `charset` are ignored.',
      ),
    largerThan: byteSize().describe('Its body, or else its text, has more bytes than this.'),
    smallerThan: byteSize().describe('Its body, or else its text, has fewer bytes than this.'),
    id: pattern.describe('This regular expression is found in its id.'),
    url: pattern.describe('This regular expression is found in its url.'),
    title: pattern.describe('This regular expression is found in its title.'),
    text: pattern.describe('This regular expression is found in its text.'),
    fields: z
      .record(z.string(), unrounded(z.union([scalar, z.array(scalar).min(1)])))
      .describe(
        'The named field has this value, or one of these, compared as text. In a list, one element is enough. Each name is a condition.',
      ),
  })
  .partial()

interface Test {
  name: string
  isMetBy(document: IdentifiedDocument): boolean
}

/** One test for each condition that is given. */
export function testsOf(given: z.output<typeof conditions>): Test[] {
  const { types, largerThan, smallerThan, fields = {} } = given
  const tests: Test[] = []
  const add = (name: string, isMetBy: Test['isMetBy']) => tests.push({ name, isMetBy })

  if (types) {
    const isListed = picomatch(types, { nocase: true })
    add('types', (document) => isListed(typeOf(document)))
  }
  if (largerThan !== undefined) add('largerThan', (document) => sizeOf(document) > largerThan)
  if (smallerThan !== undefined) add('smallerThan', (document) => sizeOf(document) < smallerThan)

  for (const property of ['id', 'url', 'title', 'text'] as const) {
    const source = given[property]
    if (source === undefined) continue
    const expression = new RegExp(source, 'i')
    add(property, (document) => expression.test(document[property] ?? ''))
  }

  for (const [name, wanted] of Object.entries(fields)) {
    // Compared as text, since YAML and databases disagree on whether 7 is a number.
    const values = new Set([wanted].flat().map(String))
    const isWanted = (value: unknown) => value != null && values.has(String(value))
    add(`fields.${name}`, (document) => [document.fields?.[name]].flat().some(isWanted))
  }
  return tests
}

/** A file has no type until `extract` has read it, so its name stands in. */
function typeOf({ id, mimeType, body }: IdentifiedDocument): string {
  const implied = () => (body ? (mime.getType(id) ?? 'application/octet-stream') : 'text/plain')
  return (mimeType || body?.type || implied()).replace(/;.*/s, '').trim()
}

function sizeOf({ body, text = '' }: IdentifiedDocument): number {
  return body?.size ?? Buffer.byteLength(text)
}
