import type { Block } from '../../document.ts'
import type { Box, Line } from './box.ts'

/** A page's text, and its structure. */
export interface Markdown {
  text: string
  blocks: Block[]
  headings: string[]
}

const NO_LINKS: Block[] = []
const MAX_INDENTS = 8
/** Prose that starts so would be read as a heading, or would open a fence. */
const markup = /^(?:#{1,6}(?: |$)|```|~~~)/
const markupLines = new RegExp(`^( {0,3})(?=${markup.source.slice(1)})`, 'gm')
const labels = new Set(['dt', 'caption', 'summary', 'legend'])

const markerOf = ({ number }: Box) => (number === undefined ? '- ' : `${number}. `)

function indentOf(item: Box | undefined): string {
  let width = 0
  for (let depth = 0; item && depth < MAX_INDENTS; depth++) {
    width += markerOf(item).length
    item = item.parent?.item
  }
  return ' '.repeat(width)
}

/** Escapes each line of prose that would be read as a heading, or would open a fence. */
export function escapeMarkup(text: string): string {
  return text.replace(markupLines, '$1\\')
}

/** Code in a fence that is longer than any inside it. */
export function fenced({ text, language = '' }: { text: string; language?: string }): string {
  let fence = '```'
  for (const [run] of text.matchAll(/`{3,}/g)) if (run.length >= fence.length) fence = `${run}\``
  return `${fence}${language}\n${text}\n${fence}`
}

/** Whether a line goes right below the last, with no blank one between. */
function isClose(line: Line, last: Line): boolean {
  const { box } = line
  if (line.type !== 'text' || last.type !== 'text') return false
  if (box.headingLevel > 0 || last.box.headingLevel > 0) return false
  if (line.followsBreak) return true
  if (!box.item || !last.box.item) return labels.has(last.box.kind.name) && box.kind.name !== 'dt'
  const areSiblings = box.item.parent === last.box.item.parent
  const isNested = box.item.parent?.item ?? last.box.item.parent?.item
  return box.item !== last.box.item && (areSiblings || isNested !== undefined)
}

/** Writes lines as Markdown. Their links become blocks, so a line can be written only once. */
export function writeMarkdown(lines: Line[]): Markdown {
  let written = ''
  const blocks: Block[] = []
  const headings: string[] = []
  const begunItems = new Set<Box>()
  /** Items that start with a heading, and so are no list to a reader. */
  const sections = new Set<Box>()
  let last: Line | undefined

  for (const line of lines) {
    const { box, anchor, language } = line
    const block: Block = { type: 'paragraph', start: 0, end: 0, anchor, level: undefined, language }
    let prefix = ''
    let { text } = line
    if (line.type !== 'text') {
      block.type = line.type
      if (line.type === 'code') text = fenced(line)
    } else if (box.headingLevel > 0) {
      block.type = 'heading'
      block.level = box.headingLevel
      prefix = `${'#'.repeat(box.headingLevel)} `
      headings.push(text)
      if (box.item && !begunItems.has(box.item)) sections.add(box.item)
    } else {
      if (box.isQuoted) prefix = '> '
      if (box.item && !sections.has(box.item)) {
        block.type = 'item'
        if (begunItems.has(box.item)) prefix += indentOf(box.item)
        else prefix += indentOf(box.item.parent?.item) + markerOf(box.item)
        begunItems.add(box.item)
      }
      if (markup.test(text)) prefix += '\\'
    }

    const gap = last ? (isClose(line, last) ? '\n' : '\n\n') : ''
    if (!last) prefix = prefix.trimStart()
    block.start = written.length + gap.length
    const shift = block.start + prefix.length
    written += gap + prefix + text
    block.end = written.length
    blocks.push(block)
    for (const link of line.links ?? NO_LINKS) {
      link.start += shift
      link.end += shift
      blocks.push(link)
    }
    last = line
  }
  return { text: written, blocks, headings }
}
