import { type Box, classOf, type Layout, type Line } from './box.ts'

/** What else a page has, beside its text. */
export interface Resources {
  hasScripts: boolean
  /** Whether it has a picture, a frame or an embedded file, which may be all that it means to show. */
  hasMedia: boolean
}

/** Beside an empty mount point, more text than this is a page of its own with a widget on it. */
const MAX_SHELL_TEXT = 250
const MAX_SHELL_LINES = 30
const MAX_NOTICE_LENGTH = 400
const MAX_LOADING_LENGTH = 50

const mountId =
  /^(?:_*(?:root|app|next|nuxt|gatsby|svelte)|(?:react|vue|q)-(?:app|root)|app-?root)$/i
const contentId = /^(?:main|content|main-content|page|view|outlet|application|swagger-ui|redoc)$/i
const loadingClass = /load(?:ing|er)|spinner|skeleton|splash/i
const waitingLine = /^\W*(?:loading|please wait)(?:.{0,40}(?:\.{3}|…))?\W*$/im
/** In any language, a few words and an ellipsis. */
const trailsOff = /^\P{L}*\p{L}+(?: \p{L}+){0,2} ?(?:\.{3}|…)$/u
const needsScripts =
  /\b(?:enable|requires?|needs?|turn on|without) javascript|javascript (?:is )?(?:required|disabled|enabled)/i

/** Whether a short text says that the content is still to come. */
export function promisesContent(text: string): boolean {
  return [waitingLine, trailsOff, needsScripts].some((wording) => wording.test(text))
}

/** Whether a line tells a visitor who runs no scripts to turn them on. */
export function isNoscriptNotice({ text, box }: Line): boolean {
  if (!box.inNoscript || text.length > MAX_NOTICE_LENGTH) return false
  return /javascript/i.test(text)
}

function isPlaceholder({ text, box }: Line, html: Buffer): boolean {
  if (text.length <= MAX_NOTICE_LENGTH && promisesContent(text)) return true
  return text.length <= MAX_LOADING_LENGTH && loadingClass.test(`${box.id} ${classOf(box, html)}`)
}

/** Whether a page has next to no text until its scripts have run. `content` is its main content. */
export function isShell(layout: Layout, content: Line[], resources: Resources): boolean {
  const { hasScripts, hasMedia } = resources
  if (!hasScripts) return false
  // Most pages are told apart by their length alone.
  if (content.length > MAX_SHELL_LINES && content[0]?.box.zone !== 'frame') return false
  let length = 0
  const real: Line[] = []
  for (const line of content) {
    if (line.box.zone === 'frame' || isPlaceholder(line, layout.html)) continue
    if (line.box.headingLevel === 0) length += line.text.length
    if (length > MAX_SHELL_TEXT) return false
    real.push(line)
  }

  const saysSomething = (line: Line) => !isNoscriptNotice(line) && !isPlaceholder(line, layout.html)
  const before = [0]
  for (const line of layout.lines) before.push((before.at(-1) as number) + +saysSomething(line))
  const empty = layout.boxes.filter(
    (box) => !box.isUnseen && !box.hidden && before[box.firstLine] === before[box.endLine],
  )
  const holdsPlaceholder = (box: Box) => box.endLine > box.firstLine && !box.inNoscript
  if (empty.some((box) => mountId.test(box.id))) return true
  if (!hasMedia && empty.some((box) => box.kind.name === 'main' || contentId.test(box.id)))
    return true
  if (empty.some((box) => box.id && box.zone !== 'frame' && holdsPlaceholder(box))) return true
  if (length > 0) return false
  if (content.some((line) => isPlaceholder(line, layout.html))) return true
  const isTarget = (box: Box) => box.kind.name === '-' || (box.id && box.kind.layout === 'block')
  return empty.some(isTarget) || (real.length === 0 && !hasMedia)
}
