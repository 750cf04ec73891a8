// React streams a page out of order: first a placeholder, and later in the same response a hidden
// element whose content a script moves there. Segment `S:1` belongs at `B:1` or at `P:1`.

import type { ElementKind } from './elements.ts'
import { scanHtml } from './scanner.ts'

interface Segment {
  start: number
  contentStart: number
  contentEnd: number
  end: number
}

const MAX_DEPTH = 200
const marker = /<!--(\/?)\$[?!~]?-->|<template id="([^"<]*?)([BP]):([\da-f]+)"[^<>]*><\/template>/g

const isSegmentId = (id: string) => /S:[\da-f]+$/.test(id)
/** Whether the id of a `<template>` marks the place of a segment. */
export const isPlaceId = (id: string) => /[BP]:[\da-f]+$/.test(id)

/** The hidden segments by their ids, in order. */
function findSegments(html: Buffer): Map<string, Segment> {
  const segments = new Map<string, Segment>()
  let open: { id: string; kind: ElementKind; start: number; contentStart: number } | undefined
  let depth = 0
  scanHtml(html, {
    open(kind, tag) {
      if (kind === open?.kind) depth++
      const id = open ? undefined : tag.attribute('id')
      if (!id || !isSegmentId(id)) return
      open = { id, kind, start: tag.start, contentStart: tag.end }
      depth = 1
    },
    close(kind, tag) {
      if (kind !== open?.kind || --depth > 0) return
      segments.set(open.id, { ...open, contentEnd: tag.start, end: tag.end })
      open = undefined
    },
    text() {},
  })
  return segments
}

/** Moves each streamed segment into its place, and drops what stood in for it. */
export function assembleStream(bytes: Buffer): Buffer {
  const segments = findSegments(bytes)
  const html = bytes.toString('latin1')
  const contents = new Map<string, string>()
  let page = ''
  let from = 0
  for (const [id, { start, contentStart, contentEnd, end }] of segments) {
    contents.set(id, html.slice(contentStart, contentEnd))
    page += html.slice(from, start)
    from = end
  }
  page += html.slice(from)

  function fill(part: string, depth: number): string {
    let filled = ''
    let copied = 0
    /** How many boundaries deep the scan is in a fallback that is being dropped. */
    let dropping = 0
    for (const match of part.matchAll(marker)) {
      const [whole, slash, prefix, type, number] = match
      const { index } = match
      if (dropping > 0) {
        if (slash !== undefined) dropping += slash ? -1 : 1
        copied = index + whole.length
        continue
      }
      const id = `${prefix}S:${number}`
      const content = depth < MAX_DEPTH ? contents.get(id) : undefined
      if (content === undefined) continue
      contents.delete(id)
      filled += part.slice(copied, index) + fill(content, depth + 1)
      copied = index + whole.length
      if (type === 'B') dropping = 1
    }
    return filled + part.slice(copied)
  }
  // A segment with no place is still content.
  return Buffer.from(fill(page, 0) + [...contents.values()].join(''), 'latin1')
}
