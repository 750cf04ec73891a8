import { printParseErrorCode, visit } from 'jsonc-parser'
import { Prose } from '../prose.ts'
import { type Content, corrupt, MAX_DEPTH, type Source, tooDeep } from '../reader.ts'
import { textOf } from './plain.ts'

/** Gives a `name: value` line for each value. It takes JSON Lines, comments and trailing commas. */
export function read(source: Source): Content {
  // As the elements of an array, one value and a value on each line parse alike.
  const json = `[${textOf(source)}\n]`
  const prose = new Prose(source.options.maxSize)
  let lines: string[] = []
  const top = new Map<string, string>()
  let name = ''
  let depth = -1
  let records = 0
  let isNotANumber = false

  // Each object ends a paragraph.
  const endParagraph = () => {
    prose.paragraph(lines.join('\n'))
    lines = []
  }
  const enter = () => {
    if (++depth > MAX_DEPTH) throw tooDeep()
    if (depth === 1) records++
    if (name) lines.push(`${name}:`)
    name = ''
  }
  visit(
    json,
    {
      onArrayBegin: enter,
      onArrayEnd: () => void depth--,
      onObjectBegin: enter,
      onObjectEnd() {
        depth--
        endParagraph()
      },
      onObjectProperty(property) {
        name = property
      },
      onLiteralValue(value, offset, length) {
        // A number is copied as written, since a 64-bit id does not survive parsing.
        const text = typeof value === 'string' ? value : json.slice(offset, offset + length)
        if (value !== null && text) lines.push(name ? `${name}: ${text}` : text)
        if (depth === 1 && typeof value === 'string' && /^(title|author)$/.test(name)) {
          top.set(name, value)
        }
        name = ''
      },
      onError(error, offset, length, line) {
        const fault = printParseErrorCode(error)
        if (fault === 'CommaExpected' && depth === 0) return
        // Python writes NaN and Infinity. Each is two errors: a strange word, then no value.
        const wasNotANumber = isNotANumber
        isNotANumber = /^(NaN|-|Infinity)$/.test(json.slice(offset, offset + length))
        if (isNotANumber || (wasNotANumber && fault === 'ValueExpected')) return
        throw corrupt(`it is not valid JSON (${fault} on line ${line + 1})`)
      },
    },
    { allowTrailingComma: true },
  )
  if (records > 1) top.clear()
  endParagraph()
  const fields = { author: top.get('author') }
  return { title: top.get('title'), text: prose.finish(), blocks: prose.blocks, fields }
}
