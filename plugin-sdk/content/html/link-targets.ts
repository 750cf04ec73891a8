import type { Block } from '../../document.ts'
import type { Line } from './box.ts'

/** Readers click these, so none may be a script. */
const safeScheme = /^(?:https?|mailto|tel|ftp):/

/** An address that Markdown can hold. With no `base`, a relative one stays as it is. */
function targetOf(href: string, base: string | undefined): string | undefined {
  const url = URL.parse(href, base)?.href
  const isRelative = url === undefined || (url.startsWith('file:') && !href.includes(':'))
  if (isRelative ? href.includes(':') : !safeScheme.test(url)) return undefined
  return (isRelative ? href : url).replace(/[\s()<>|\\]/g, percentEncoded)
}

/** `encodeURIComponent` leaves brackets as they are. */
function percentEncoded(character: string): string {
  if (character === '(') return '%28'
  return character === ')' ? '%29' : encodeURIComponent(character)
}

/** Writes a line's links into its text, as `[label](address)`. */
export function inlineLinks(line: Line, base: string | undefined): Line {
  const links: Block[] = []
  let text = ''
  let copied = 0
  for (const { start, end, href = '' } of line.links ?? []) {
    const target = targetOf(href, base)
    if (!target) continue
    const label = line.text.slice(start, end).replace(/[[\]\\]/g, '\\$&')
    text += line.text.slice(copied, start)
    const written = `[${label}](${target})`
    links.push({
      type: 'link',
      start: text.length,
      end: text.length + written.length,
      href: target,
    })
    text += written
    copied = end
  }
  return { ...line, text: text + line.text.slice(copied), links }
}

/** Makes a line's links independent of the page's `<base>`. */
export function resolveLinks(line: Line, base: string): void {
  for (const link of line.links ?? [])
    link.href = URL.parse(link.href ?? '', base)?.href ?? link.href
}
