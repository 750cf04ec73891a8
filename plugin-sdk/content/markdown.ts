import GithubSlugger from 'github-slugger'
import type { Block } from '../document.ts'

const HEADING = /^ {0,3}(#{1,6})[ \t]+\S/
/** In a list, a fence is indented. */
const FENCE = /^[ \t]*(`{3,}(?=[^`]*$)|~{3,})[ \t]*([^\s{]*)/
const ITEM = /^[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]/
const TABLE_RULE = /^[ \t|:]*-[ \t|:-]*$/
const MAX_HEADING_LENGTH = 200

/** The start of a heading's text, without its marks. */
export function headingName(line: string): string {
  return line
    .slice(0, MAX_HEADING_LENGTH)
    .replace(/^ *#{1,6}[ \t]+|\s#+\s*$|\s\{#[^{}]*\}\s*$|[\ud800-\udbff]$/g, '')
    .trim()
}

/** The anchor that a heading states, or else the one that GitHub would give it. */
function anchorOf(line: string, slugger: GithubSlugger): string {
  const stated = /\s\{#([\w:.-]+)\}\s*$/.exec(line.slice(-MAX_HEADING_LENGTH))?.[1]
  return stated ?? slugger.slug(headingName(line).replace(/\]\([^()]*\)/g, ''))
}

/** The marks of the fence that is open after a line, given those of the one that was open before it. */
export function fenceAfter(line: string, open: string | undefined): string | undefined {
  const marks = FENCE.exec(line)?.[1]
  if (!open) return marks
  return marks?.startsWith(open) && line.trim() === marks ? undefined : open
}

/** The blocks of Markdown whose headings start with `#`, and whose lines end in `\n`. */
export function markdownBlocks(text: string): Block[] {
  const blocks: Block[] = []
  const slugger = new GithubSlugger()
  let open: Block | undefined
  let fence: string | undefined
  /** Where the line above starts. */
  let previous = 0
  let start = 0
  while (start < text.length) {
    let end = text.indexOf('\n', start)
    if (end < 0) end = text.length
    const line = text.slice(start, end)
    const wasFenced = fence !== undefined
    fence = fenceAfter(line, fence)
    const level = HEADING.exec(line)?.[1]?.length
    const begin = (block: Omit<Block, 'start' | 'end'>, from = start) => {
      const begun = { ...block, start: from, end }
      blocks.push(begun)
      return begun
    }

    if (open && wasFenced) {
      open.end = end
      if (!fence) open = undefined
    } else if (line.trim() === '') {
      open = undefined
    } else if (fence) {
      open = begin({ type: 'code', language: FENCE.exec(line)?.[2] || undefined })
    } else if (level) {
      begin({ type: 'heading', level, anchor: anchorOf(line, slugger) })
      open = undefined
    } else if (open && open.type !== 'table' && line.includes('|') && TABLE_RULE.test(line)) {
      // The line above was the table's header.
      if (open.start === previous) blocks.pop()
      else open.end = previous - 1
      open = begin({ type: 'table' }, previous)
    } else if (ITEM.test(line)) {
      open = begin({ type: 'item' })
    } else if (open) {
      open.end = end
    } else {
      open = begin({ type: 'paragraph' })
    }
    previous = start
    start = end + 1
  }
  return blocks
}

const DATA_URL = /(\bdata:[\w/+.-]*)(?:;[\w=-]+){0,3};base64,[\w+/=%-]*/g
/** It must have all three sorts of character, unlike a hash, a gene or a rule of dashes. */
const isBase64 = (run: string) => /[a-z]/.test(run) && /[A-Z]/.test(run) && /\d/.test(run)
const BASE64_RUN =
  /(?<![\w+/])(?:[A-Za-z\d+/]{200,}|(?:[A-Za-z\d+/]{60,80}\n){4,1000}[A-Za-z\d+/]*(?==*$))=*/gm

/** Takes pictures and other files out of a text. Its lines keep their numbers. */
export function withoutBase64(text: string): string {
  if (text.length < 200 && !text.includes(';base64,')) return text
  const withoutUrls = text.includes(';base64,') ? text.replace(DATA_URL, '$1') : text
  return withoutUrls.replace(BASE64_RUN, (run) => (isBase64(run) ? run.replace(/.+/g, '') : run))
}
