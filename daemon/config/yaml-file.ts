import { createReadStream } from 'node:fs'
import { buffer } from 'node:stream/consumers'
import { decodeText } from '../../plugin-sdk/content/decode.ts'
import { messageOf, TrawldError } from '../errors.ts'
import type { Locate } from './problems.ts'
import type { Mistake } from './yaml-mistakes.ts'

const MAX_BYTES = 4_000_000

/** Parses a YAML or JSON file, and keeps the way from a place in its value back to a line. */
export async function readYamlFile(file: string): Promise<{ value: unknown; locate: Locate }> {
  const refuse = (message: string, line?: number) =>
    new TrawldError('bad_config', `${file}${line ? `:${line}` : ''}: ${message}`)
  const unreadable = (error: NodeJS.ErrnoException): never => {
    throw refuse(error.code === 'ENOENT' ? 'there is no such file' : messageOf(error))
  }
  // A pipe has no size to ask for, so the reading itself stops one byte past the limit.
  const bytes = await buffer(createReadStream(file, { end: MAX_BYTES })).catch(unreadable)
  if (bytes.length > MAX_BYTES) throw refuse('it is over the limit of 4MB')
  const text = decodeText(bytes).replace(/\r\n?/g, '\n')
  if (text.startsWith('```')) throw refuse('remove the lines of ``` around it', 1)
  const lineAt = (offset = 0) => text.slice(0, offset).split('\n').length
  const stopAt = (mistake?: Mistake) => {
    if (mistake) throw refuse(mistake.message, lineAt(mistake.offset))
  }

  const { isMap, isNode, isScalar, isSeq, parseDocument } = await import('yaml')
  const { excessIn, mistakeIn } = await import('./yaml-mistakes.ts')
  stopAt(excessIn(text))
  const document = parseDocument(text, { prettyErrors: false, merge: true, uniqueKeys: false })
  stopAt(mistakeIn(document, text))

  const locate: Locate = (path) => {
    let node: unknown = document.contents
    let offset = 0
    for (const key of path) {
      // A single value may stand for a list of one.
      if (key === 0 && !isSeq(node)) continue
      const pair =
        isMap(node) &&
        node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
      node = pair ? pair.value : isSeq(node) ? node.items[Number(key)] : undefined
      const marker = pair ? pair.key : node
      if (isNode(marker)) offset = marker.range?.[0] ?? offset
    }
    return `${file}:${lineAt(offset)}`
  }
  try {
    return { value: document.toJS({ maxAliasCount: 10_000 }) ?? {}, locate }
  } catch (cause) {
    throw refuse(messageOf(cause))
  }
}
