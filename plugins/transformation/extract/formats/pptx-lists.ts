import type { Archive } from '../archive.ts'
import { integerOr } from '../xml-parser.ts'
import { childAt, childrenOf, descendants, type XmlElement } from '../xml-tree.ts'
import { spellNumeral } from './numerals.ts'
import { relationsOf } from './ooxml.ts'

const LEVELS = 9

/** By the start of a scheme's name, ECMA-376 part 1, 20.1.10.61. */
const formats = Object.entries({
  alphaLc: 'lowerLetter',
  alphaUc: 'upperLetter',
  romanLc: 'lowerRoman',
  romanUc: 'upperRoman',
  circleNum: 'decimalEnclosedCircle',
  ea1: 'chineseCounting',
})

export const placeholderOf = (shape: XmlElement) =>
  childAt(shape, 'nvSpPr', 'nvPr', 'ph')?.attributes

const listStyleOf = (shape?: XmlElement) => childAt(shape, 'txBody', 'lstStyle')

const bulletIn = (properties?: XmlElement) =>
  childrenOf(properties).find(({ name }) => /^bu(?:None|AutoNum|Char|Blip)$/.test(name))

/** The list styles of a slide layout or master, from which placeholders inherit their bullets. */
export interface Layout {
  byIndex: Map<string | undefined, XmlElement | undefined>
  body?: XmlElement
}

/** Reads each layout and master once. */
export function layoutReader(archive: Archive): (entry: string) => Promise<Layout> {
  const layouts = new Map<string, Layout>()
  return async function read(entry) {
    const known = layouts.get(entry)
    if (known) return known
    const layout: Layout = { byIndex: new Map() }
    layouts.set(entry, layout)
    await archive.visit(entry, {
      ignore: new Set(['spPr', 'p', 'defRPr', 'extLst']),
      gather: new Set(['sp', 'bodyStyle']),
      element(element) {
        const index = placeholderOf(element)?.idx
        if (element.name === 'bodyStyle') layout.body = element
        else if (index) layout.byIndex.set(index, listStyleOf(element))
      },
    })
    if (entry && !layout.body) {
      const relations = await relationsOf(archive, entry)
      layout.body = (await read(relations.first('slideMaster'))).body
    }
    return layout
  }
}

/** The depth and label of each paragraph of a shape, in order, where it is an entry of a list. */
export function entriesOf(shape: XmlElement, layout?: Layout) {
  const placeholder = placeholderOf(shape)
  const isBody = placeholder && /^(?:body|obj)$/.test(placeholder.type ?? 'obj')
  const styles = [listStyleOf(shape), layout?.byIndex.get(placeholder?.idx)]
  if (isBody) styles.push(layout?.body)
  const inherited = Array.from({ length: LEVELS }, (_, depth) =>
    styles.map((style) => bulletIn(childAt(style, `lvl${depth + 1}pPr`))).find(Boolean),
  )
  const counters: ({ scheme: string; number: number } | undefined)[] = []

  return descendants(shape, 'p').map((paragraph) => {
    // PowerPoint neither marks nor counts an empty paragraph.
    if (!childrenOf(paragraph).some(({ name }) => !name.endsWith('Pr'))) return undefined
    const properties = childAt(paragraph, 'pPr')
    const depth = Math.max(0, Math.min(integerOr(properties?.attributes.lvl, 0), LEVELS - 1))
    const bullet = bulletIn(properties) ?? inherited[depth]
    const last = counters[depth]
    counters.length = depth
    if (!bullet || bullet.name === 'buNone') return undefined
    if (bullet.name !== 'buAutoNum') return { depth, label: '' }

    const { type = 'arabicPeriod', startAt } = bullet.attributes
    const start = integerOr(startAt, 1)
    const scheme = `${type} ${start}`
    const number = last?.scheme === scheme ? last.number + 1 : start
    counters[depth] = { scheme, number }
    return { depth, label: labelOf(number, type) }
  })
}

function labelOf(number: number, type: string): string {
  const numeral = spellNumeral(number, formats.find(([start]) => type.startsWith(start))?.[1])
  if (type.endsWith('ParenBoth')) return `(${numeral})`
  if (type.endsWith('ParenR')) return `${numeral})`
  return type.endsWith('Period') ? `${numeral}.` : numeral
}
