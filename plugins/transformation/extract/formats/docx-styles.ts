import type { Archive } from '../archive.ts'
import { type Attributes, prefixed } from '../xml-parser.ts'
import { integerOr } from './numerals.ts'
import { valueIn } from './ooxml-body.ts'

/** What a style, or a paragraph itself, says of its text. */
export interface Style {
  /** Counts from 0, and 9 means body text. */
  outlineLevel?: number
  /** The id of its list, where `0` means none. */
  list?: string
  listLevel?: number
  isCode?: boolean
  isRaised?: boolean
  /** The style that named the list, whose id that list may tie to a level. */
  listedBy?: string
}

export type Styles = (id: string) => Style

const MAX_ANCESTORS = 32

/** Notes an element of paragraph properties. */
export function setProperty(style: Style, name: string, attributes: Attributes): void {
  if (name === 'outlineLvl') style.outlineLevel = integerOr(valueIn(attributes), 9)
  else if (name === 'numId') style.list = valueIn(attributes)
  else if (name === 'ilvl') style.listLevel = integerOr(valueIn(attributes), 0)
}

/** What the name of a style means in Word. Ids differ by language, but built-in names do not. */
export function builtInStyle(name: string): Style {
  const heading = /^(?:heading (\d)|title)$/i.exec(name)
  if (heading) return { outlineLevel: Number(heading[1] ?? 1) - 1 }
  const isCode = /^(?:html preformatted|preformatted text|source ?code|code(?: ?block)?)$/i.test(
    name,
  )
  return isCode ? { isCode } : {}
}

/** Gives each style with what it inherits. */
export async function readStyles(archive: Archive, entry: string): Promise<Styles> {
  const stated = new Map<string, Style>()
  const parents = new Map<string, string | undefined>()
  let id = ''
  let style: Style = {}
  await archive.visit(entry, {
    ignore: new Set(['latentStyles', 'tblStylePr', 'pPrChange', 'rPrChange']),
    open(name, attributes) {
      if (name === 'style') {
        id = prefixed(attributes, 'styleId') ?? ''
        style = {}
        stated.set(id, style)
      } else if (name === 'name') Object.assign(style, builtInStyle(valueIn(attributes) ?? ''))
      else if (name === 'basedOn') parents.set(id, valueIn(attributes))
      else if (name === 'vertAlign') style.isRaised = valueIn(attributes) === 'superscript'
      // A style that names a list does not inherit its parent's level in it.
      else if (name === 'numId') Object.assign(style, { listedBy: id, listLevel: style.listLevel })
      setProperty(style, name, attributes)
    },
  })

  function resolve(own: string | undefined, depth: number): Style {
    if (own === undefined || depth > MAX_ANCESTORS) return {}
    // Generated files use built-in styles without defining them.
    const found = stated.get(own) ?? builtInStyle(own.replace(/\d$/, ' $&'))
    return { ...resolve(parents.get(own), depth + 1), ...found }
  }
  const resolved = new Map([...stated.keys()].map((key) => [key, resolve(key, 0)]))
  return (key) => resolved.get(key) ?? resolve(key, 0)
}
