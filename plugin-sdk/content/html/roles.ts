// What an element is to a reader, by its tag, its role and its names.

import { type Box, classOf, type Zone } from './box.ts'
import { languageIn, meaningOf, Says } from './conventions.ts'
import type { ElementKind } from './elements.ts'
import { Grid } from './grid.ts'
import type { Tag } from './scanner.ts'

const frameRoles = new Set(['navigation', 'banner', 'contentinfo', 'search', 'menubar'])
const noteRoles = new Set(['note', 'alert', 'doc-footnote', 'doc-tip'])
const namedFrames = new Set(['div', 'ul', 'ol', 'table'])
const tableRoles = new Map([
  ['table', 'table'],
  ['grid', 'table'],
  ['row', 'tr'],
  ...['cell', 'gridcell', 'columnheader', 'rowheader'].map((role) => [role, 'td'] as const),
])
const footerOwners = new Set(['article', 'section', 'blockquote', 'figure'])

/** Gives a new box its names, and what follows from them. */
export function nameBox(box: Box, tag: Tag, meaning: number, html: Buffer): void {
  const { name } = box.kind
  box.tagStart = tag.start
  box.tagEnd = tag.end
  if (tag.has('class')) {
    box.classStart = tag.valueStart
    box.classEnd = tag.valueEnd
  }
  box.id = tag.attribute('id') ?? ''
  box.role = tag.attribute('role') ?? ''
  box.ownsFooter ||= footerOwners.has(name)
  box.says = meaning
  if (tag.has('id') && namedFrames.has(name)) {
    box.says |= meaningOf(html, tag.valueStart, tag.valueEnd) & (Says.frame | Says.clutter)
  }
  if (box.role !== '' && noteRoles.has(box.role)) box.says |= Says.note
  box.zone = isMain(box.kind, tag) ? 'main' : zoneOf(box)
}

export function isMain({ name }: ElementKind, tag: Tag): boolean {
  return name === 'main' || tag.attribute('role') === 'main'
}

function zoneOf({ kind: { name }, role, zone, ownsFooter, says }: Box): Zone {
  if (name === 'nav' || (role !== '' && frameRoles.has(role))) return 'frame'
  if (zone !== 'body') return zone

  // Class names are trusted only outside the content that the page marks as main.
  const isFrame = name === 'footer' || (says & Says.frame && namedFrames.has(name))
  return isFrame && !ownsFooter ? 'frame' : 'body'
}

/** Makes a box a heading, a listing, a quotation, or a part of a list or a table. */
export function giveStructure(box: Box, tag: Tag): void {
  const { kind, parent } = box
  if (kind.layout === 'heading') box.headingLevel = isNoteTitle(box) ? 0 : Number(kind.name[1])
  if (kind.layout === 'preformatted') box.isCode = true
  switch ((box.role && kind.name === 'div' && tableRoles.get(box.role)) || kind.name) {
    case 'ol':
      box.number = numberIn(tag.attribute('start')) ?? 1
      break
    case 'li':
      box.item = box
      if (parent?.kind.name !== 'ol') break
      box.number = numberIn(tag.attribute('value')) ?? parent.number
      parent.number = (box.number as number) + 1
      break
    case 'blockquote':
      box.isQuoted = true
      break
    case 'noscript':
      box.inNoscript = true
      break
    case 'table':
      box.grid = new Grid(box)
      break
    case 'tr':
      box.grid?.addRow(box)
      break
    case 'td':
    case 'th':
      box.grid?.addCell(box, tag)
  }
}

/** Whether an element is decoration or a control, such as a line number or a copy button. */
export function isOrnament({ name, layout }: ElementKind, meaning: number, parent: Box): boolean {
  if (meaning & (Says.ornament | Says.permalink)) return layout !== 'heading'
  const isLineNumber = (meaning & Says.lineNumber) !== 0
  if (parent.isCode) return isLineNumber || name === 'button'
  return isLineNumber && name === 'td'
}

/** Whether a heading only labels a note or a warning, and so begins no section. */
function isNoteTitle({ kind, parent, firstLine }: Box): boolean {
  const isNote = (box: Box | undefined) =>
    box?.firstLine === firstLine && (box.says & Says.note) !== 0
  return kind.name !== 'h1' && (isNote(parent) || isNote(parent?.parent))
}

export function languageOf(tag: Tag): string | undefined {
  const stated = tag.attribute('data-language') ?? tag.attribute('data-lang')
  return languageIn(stated ? `language-${stated}` : (tag.attribute('class') ?? ''))
}

export function languageAround({ parent }: Box, html: Buffer): string | undefined {
  return languageIn(`${classOf(parent, html)} ${classOf(parent?.parent, html)}`)
}

function numberIn(value = ''): number | undefined {
  return /^\d{1,9}$/.test(value) ? Number(value) : undefined
}
