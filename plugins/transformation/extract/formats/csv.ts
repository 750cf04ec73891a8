import Papa from 'papaparse'
import { Prose } from '../prose.ts'
import type { Content, Source } from '../reader.ts'
import { textOf } from './plain.ts'

export function read(source: Source): Content {
  const text = textOf(source)
  // Excel's way to name the delimiter.
  const [hint = '', delimiter] = /^sep=([^"\n])\n/.exec(text) ?? []
  const prose = new Prose(source.options.maxSize)
  Papa.parse<string[]>(text.slice(hint.length), {
    delimiter,
    delimitersToGuess: [',', ';', '\t', '|'],
    newline: '\n',
    skipEmptyLines: true,
    // The fast mode would split the whole file into lines at once.
    fastMode: false,
    step({ data }) {
      for (const cell of data) {
        prose.write(cell)
        prose.endCell()
      }
      prose.endRow()
    },
  })
  return { text: prose.finish(), blocks: prose.blocks }
}
