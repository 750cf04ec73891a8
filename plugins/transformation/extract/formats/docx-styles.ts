import type { Archive } from '../archive.ts'
import { type Attributes, integerOr, prefixed } from '../xml-parser.ts'
import { valueIn } from './ooxml-body.ts'

import { builtInStyle, type Style, type Styles, withInherited } from './word-styles.ts'

/** Notes an element of paragraph properties. */
export function setProperty(style: Style, name: string, attributes: Attributes): void {
  if (name === 'outlineLvl') style.outlineLevel = integerOr(valueIn(attributes), 9)
  else if (name === 'numId') style.list = valueIn(attributes)
  else if (name === 'ilvl') style.listLevel = integerOr(valueIn(attributes), 0)
}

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
  return withInherited(stated, parents)
}
