import { existsSync, readFileSync } from 'node:fs'
import { extname, join } from 'node:path'
import { read } from '../../../plugins/transformation/extract/test/read.ts'
import { printSection, printTable } from '../report.ts'
import type { Case } from '../settings.ts'

const CORPUS = '../shared/data/formats'
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are signs of garbling
const garbling = /[\ufffd\x00-\x08\x0e-\x1f]|Ã[\x80-\xbf]|â€/g

function isRight(text: string, words: string[] = []): boolean {
  if (!text || (text.match(garbling)?.length ?? 0) > text.length / 200) return false
  // The references' words are runs of letters.
  const found = new Set(text.toLowerCase().match(/\p{L}+/gu))
  return words.filter((word) => found.has(word)).length >= 0.9 * words.length
}

export const formats: Case = async () => {
  if (!existsSync(CORPUS)) return printSection('Formats', `Skipped: there is no ${CORPUS}.`)
  const expected: Record<string, { words?: string[] }> = JSON.parse(
    readFileSync(join(CORPUS, 'expected.json'), 'utf8'),
  )
  const rows = new Map<string, { format: string; files: number; right: number }>()
  for (const [name, { words }] of Object.entries(expected)) {
    const bytes = readFileSync(join(CORPUS, 'files', name))
    const { text = '', message = '' } = await read(name, bytes).catch((error) => error)
    const right = isRight(text, words)
    if (!right) console.error(`Wrong: ${name} ${message}`)
    for (const format of ['all', extname(name)]) {
      const row = rows.get(format) ?? { format, files: 0, right: 0 }
      rows.set(format, { format, files: row.files + 1, right: row.right + Number(right) })
    }
  }
  printSection(
    'Formats',
    'A file is right with text, no signs of garbling, and 90% of the words of its reference, if it has one.',
  )
  printTable([...rows.values()])
}
