import { formulaOf } from 'trawld/sdk/content'
import type { Prose } from '../prose.ts'
import { type Attributes, integerOr, prefixed, replay, type XmlVisitor } from '../xml-parser.ts'
import type { XmlElement } from '../xml-tree.ts'
import { Lists } from './opendocument-lists.ts'
import type { Styles } from './opendocument-styles.ts'
import { Cells } from './opendocument-tables.ts'

export interface Context {
  prose: Prose
  styles: Styles
  mimeType: string
  /** The TeX of each embedded formula, by its folder. */
  formulas: Map<string, string>
}

/** `number` is a copy of the label that is counted here. */
const ignore = new Set(
  'tracked-changes annotation note-citation page-number binary-data number ruby-text'.split(' '),
)
/** Flows of text that may lie inside a paragraph. They are read after it. */
const asides = ['text-box', 'note-body', 'custom-shape']
const gather = new Set(['math', ...asides])

const isParagraph = (name: string) => name === 'p' || name === 'h' || name === 'desc'

/** A `title` in one of these is a field of the text. Any other is the title of a picture. */
const textHolders = new Set(['p', 'h', 'span', 'a'])

function markupOf(node: XmlElement | string): string {
  if (typeof node === 'string') return node.replaceAll('&', '&amp;').replaceAll('<', '&lt;')
  // An annotation repeats the formula in the editor's own language.
  if (node.name === 'annotation') return ''
  return `<${node.name}>${node.children.map(markupOf).join('')}</${node.name}>`
}

export const texOf = (math: XmlElement) => formulaOf(markupOf(math))

/** Text, spreadsheets and presentations share one vocabulary. */
export function contentVisitor(context: Context, isSlideTitle = false): XmlVisitor {
  const { prose, styles, mimeType } = context
  const lists = new Lists(styles)
  const cells = new Cells(prose)
  const waiting: XmlElement[] = []
  /** For each open span, whether it is a superscript. */
  const spans: boolean[] = []
  /** How many paragraphs are open: a picture's description or a shape may lie inside one. */
  let paragraphs = 0
  let slide = 0
  let inTitleFrame = false
  let inPictureTitle = false

  function openParagraph(name: string, attributes: Attributes): void {
    const style = prefixed(attributes, 'style-name')
    const level = name === 'h' ? integerOr(prefixed(attributes, 'outline-level'), 1) : undefined
    const entry = lists.next(attributes, level)
    if (entry) prose.bullet(entry.depth, entry.label)
    if (level || isSlideTitle || styles.get(style, 'isTitle')) prose.heading(level ?? 1)
    else if (styles.get(style, 'isCode')) prose.code()
  }

  function openTable(attributes: Attributes): void {
    prose.endParagraph()
    if (mimeType.includes('spreadsheet') && prose.tables === 0) {
      const sheet = prefixed(attributes, 'name') ?? ''
      prose.place = { sheet }
      prose.paragraph(sheet, 1)
    }
    prose.tables++
  }

  function openInline(name: string, attributes: Attributes): void {
    if (name === 'span') {
      const isRaised = styles.get(prefixed(attributes, 'style-name'), 'isRaised')
      spans.push(isRaised ?? spans.at(-1) ?? false)
    } else if (name === 's') {
      // Runs of spaces matter only as the indentation of code.
      prose.write(' '.repeat(Math.max(1, Math.min(integerOr(prefixed(attributes, 'c'), 1), 40))))
    } else if (name === 'tab') prose.write('\t')
    else if (name === 'line-break') prose.write('\n')
    else if (name === 'object') {
      const folder = prefixed(attributes, 'href')?.replace(/^\.\/|\/$/g, '') ?? ''
      writeFormula(context.formulas.get(folder) ?? '')
    }
  }

  function writeFormula(tex: string): void {
    if (paragraphs > 0) prose.write(tex)
    else if (tex) prose.paragraph(tex)
  }

  function readAsides(): void {
    for (const aside of waiting.splice(0)) replay(aside, contentVisitor(context, inTitleFrame))
  }

  return {
    ignore,
    gather,
    element(element) {
      if (element.name === 'math') writeFormula(texOf(element))
      else waiting.push(element)
      if (paragraphs === 0) readAsides()
    },
    open(name, attributes, parent) {
      if (isParagraph(name)) {
        if (paragraphs++ > 0) prose.write(' ')
        else openParagraph(name, attributes)
      } else if (name === 'table') openTable(attributes)
      else if (name === 'title') {
        inPictureTitle = paragraphs > 0 && !textHolders.has(parent)
        if (inPictureTitle) prose.write(' ')
      } else if (name === 'page') prose.place = { slide: ++slide }
      else if (name === 'frame') inTitleFrame = prefixed(attributes, 'class') === 'title'
      else {
        styles.open(name, attributes, parent)
        lists.open(name, attributes)
        cells.open(name, attributes)
        openInline(name, attributes)
      }
    },
    text(text) {
      if (paragraphs > 0) prose.write(text.replace(/[ \t\r\n]{2,}|[\t\r\n]/g, ' '), spans.at(-1))
    },
    close(name) {
      if (isParagraph(name) && --paragraphs > 0) prose.write(' ')
      else if (isParagraph(name)) {
        prose.endParagraph()
        readAsides()
      } else if (name === 'table') {
        prose.tables--
        prose.endParagraph()
      } else if (name === 'span') spans.pop()
      else if (name === 'title' && inPictureTitle) prose.write(' ')
      else if (name === 'frame') inTitleFrame = false
      else {
        lists.close(name)
        cells.close(name)
      }
    },
  }
}
