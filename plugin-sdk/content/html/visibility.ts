import { type Box, classOf, type Layout, type Line } from './box.ts'
import { Says } from './conventions.ts'
import type { Tag } from './scanner.ts'
import { isNoscriptNotice } from './shell.ts'

const HASH = 0x23
const LOWER_J = 0x6a
const hidingStyle = /(?:^|[\s;])(?:display\s*:\s*none|visibility\s*:\s*hidden)/i
/** Shown at some width of the window. */
const responsive = /(?:^|\s)(?:d-(?:sm|md|lg|xx?l)-|\w+:(?:block|flex|grid|inline|table))/
const groupName = /accordion|collaps|tab(?!l)|toggle|expand|faq|spoiler|slide/i
const panelName = /pane|answer|more|(?<![wh]-)full|detail|transcript|math/i
const dialogName = /modal|dialog|popup|alert|error|success/i
const openerNames = new Set(['button', 'summary', 'dt', 'label', 'h2', 'h3', 'h4', 'h5', 'h6'])

type Lines = Pick<Layout, 'boxes' | 'lines' | 'html'>

const namesOf = (box: Box, html: Buffer) => `${box.role} ${box.id} ${classOf(box, html)}`

/** Whether a start tag hides its element when the page loads. */
export function isHidden(tag: Tag, meaning: number): boolean {
  const hidden = tag.attribute('hidden')
  if (hidden !== undefined) return hidden !== 'until-found'
  if (meaning & Says.hidden && !responsive.test(tag.attribute('class') ?? '')) return true
  const style = tag.attribute('style')
  return style !== undefined && hidingStyle.test(style)
}

/** Whether a hidden element is named or marked as a panel that a visitor can open. */
export function isPanel(tag: Tag, box: Box, html: Buffer): boolean {
  const own = namesOf(box, html)
  if (dialogName.test(own)) return false
  if (tag.attribute('aria-labelledby') || tag.attribute('x-show')) return true
  return panelName.test(own) || groupName.test(`${own} ${classOf(box.parent, html)}`)
}

/** Text with the ids that an element opens when it is clicked. */
export function idsOpenedBy(tag: Tag, html: Buffer): string | undefined {
  const href = tag.has('href') ? html[tag.valueStart] : undefined
  // A link that leads elsewhere opens nothing here, unless it is to `javascript:`.
  if (href !== undefined && href !== HASH && href !== LOWER_J) return undefined
  return (
    tag.attribute('aria-controls') ??
    tag.attribute('data-target') ??
    tag.attribute('data-bs-target') ??
    tag.attribute('data-tab') ??
    tag.attribute('onclick') ??
    tag.attribute('href')
  )
}

/** Whether a hidden box stands right below a button or a question, which presumably opens it. */
function followsOpener(box: Box, { lines, html }: Lines): boolean {
  const before = lines[box.firstLine - 1]
  if (!before || before.box.hidden === box) return false
  if (dialogName.test(namesOf(box, html))) return false
  const { kind, role, parent } = before.box
  const isOwnHeading = kind.layout !== 'heading' || (parent?.endLine ?? 0) <= box.endLine
  const isOpener = role === 'button' || (openerNames.has(kind.name) && isOwnHeading)
  return (isOpener && !parent?.kind.name.startsWith('form')) || /[?？]$/.test(before.text)
}

/** Marks with 1 each line that a visitor sees, or can open. */
export function visibleLines(layout: Lines, openers: string[]): Uint8Array {
  const { boxes, lines } = layout
  const visible = new Uint8Array(lines.length)
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] as Line
    if (line.text !== '' && !isNoscriptNotice(line)) visible[at] = 1
  }
  if (!lines.some(({ box }) => box.hidden)) return visible

  const offsets = [0]
  for (const { text, box } of lines) {
    offsets.push((offsets.at(-1) as number) + (box.zone === 'frame' ? 0 : text.length))
  }
  const openedIds = new Set(openers.join(' ').match(/[\p{L}\d_:-]+/gu))
  const closed = new Set<Box | undefined>()
  for (const box of boxes) {
    if (box.hidden !== box) continue
    const length = (offsets[box.endLine] as number) - (offsets[box.firstLine] as number)
    // Some pages hide all of themselves until their scripts have loaded.
    const isPage = length > 0.8 * (offsets.at(-1) as number)
    const opens = isPage || openedIds.has(box.id) || followsOpener(box, layout)
    if (!opens || closed.has(box.parent?.hidden)) closed.add(box)
  }
  for (const [at, { box }] of lines.entries()) if (closed.has(box.hidden)) visible[at] = 0
  return visible
}
