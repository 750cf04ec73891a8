import type { Prose } from '../prose.ts'
import type { Merge } from '../table.ts'
import { type Attributes, integerOr, prefixed, type XmlVisitor } from '../xml-parser.ts'
import { equationOf } from './omml.ts'
import { symbolOf, withSymbols } from './symbol-font.ts'

/** A second rendering for old readers, what tracked changes took out, and phonetic guides. */
const repeatedOrRemoved = new Set(
  'Fallback del moveFrom pPrChange rPrChange tcPrChange rt extLst'.split(' '),
)

const characters = new Map([
  ['br', '\n'],
  ['cr', '\n'],
  ['ptab', '\t'],
  ['noBreakHyphen', '-'],
])

/** The number of columns that Word allows in a table. */
const MAX_SPAN = 63

const isOn = (value?: string) => value === '1' || value === 'true'

export const valueIn = (attributes: Attributes) => prefixed(attributes, 'val')

/** Reads paragraphs, tables and equations, whose elements Word and the drawing format name alike. */
export function bodyVisitor(
  prose: Prose,
  isRaisedStyle: (id: string) => boolean = () => false,
): Required<XmlVisitor> {
  let lastDescription: string | undefined
  let isRaised = false
  let followsEquation = false
  let symbolFont: string | undefined
  /** The open cells, outermost first. */
  const cells: { span: number; merge?: Merge }[] = []

  // Word may give one picture's description twice, in `docPr` and then in `cNvPr`.
  function describePicture(description?: string): void {
    if (description && description !== lastDescription) prose.write(` ${description} `)
    lastDescription = description
  }

  function openInRun(name: string, attributes: Attributes, parent: string): void {
    if (name === 'rPr') isRaised = Number.parseFloat(attributes.baseline ?? '') > 0
    else if (name === 'rStyle') isRaised = isRaisedStyle(valueIn(attributes) ?? '')
    else if (name === 'vertAlign') isRaised = valueIn(attributes) === 'superscript'
    else if (name === 'rFonts') symbolFont = prefixed(attributes, 'ascii')
    else if (name === 'sym' && parent === 'rPr') symbolFont = attributes.typeface
    else if (name === 'sym') {
      const code = Number.parseInt(prefixed(attributes, 'char') ?? '', 16)
      prose.write(symbolOf(code, prefixed(attributes, 'font')), isRaised)
    } else if (name === 'tab') prose.write('\t')
    else if (characters.has(name)) prose.write(characters.get(name) ?? '')
  }

  function openInTable(name: string, attributes: Attributes): void {
    const cell = cells.at(-1)
    const number = Math.min(integerOr(valueIn(attributes), 0), MAX_SPAN)
    if (name === 'tc') {
      const fromLeft = isOn(attributes.hMerge) ? 'left' : undefined
      cells.push({ span: 1, merge: isOn(attributes.vMerge) ? 'above' : fromLeft })
    } else if (name === 'gridBefore' && number > 0) prose.endCell(number)
    else if (cell && name === 'gridSpan') cell.span = number
    else if (cell && /^[hv]Merge$/.test(name) && valueIn(attributes) !== 'restart') {
      cell.merge = name === 'vMerge' ? 'above' : 'left'
    }
  }

  function closeCell(): void {
    const { span = 1, merge } = cells.pop() ?? {}
    prose.endCell(1, merge)
    if (span > 1) prose.endCell(span - 1, 'left')
  }

  return {
    ignore: repeatedOrRemoved,
    gather: new Set(['oMath']),
    element(equation, parent) {
      // Two equations in a row must not make a `$$`.
      if (followsEquation) prose.write(parent === 'oMathPara' ? '\n' : ' ')
      prose.write(equationOf(equation))
      followsEquation = true
    },
    open(name, attributes, parent) {
      if (name === 'r' || name === 'fld') {
        isRaised = false
        followsEquation = false
        symbolFont = undefined
      } else if (name === 'p' || name === 'tbl') {
        prose.endParagraph()
        followsEquation = false
        if (name === 'tbl') prose.tables++
      } else if (parent === 'r' || parent === 'rPr' || name === 'br') {
        openInRun(name, attributes, parent)
      } else if (name === 'tc' || parent === 'tcPr' || parent === 'trPr') {
        openInTable(name, attributes)
      } else if (name === 'docPr' || name === 'cNvPr') describePicture(attributes.descr)
    },
    text(text, element) {
      if (element === 't') prose.write(withSymbols(text, symbolFont), isRaised)
    },
    close(name) {
      if (name === 'tbl') prose.tables--
      if (name === 'p' || name === 'tbl') prose.endParagraph()
      else if (name === 'tc') closeCell()
      else if (name === 'tr') prose.endRow()
    },
  }
}
