import { Parser } from 'htmlparser2'

// The feed parser reports `xml:base` on only some elements, though any may have it. So a text that
// uses it is scanned once more.

/** What holds for the children of a feed or of an entry. */
export class Context {
  /** The base of each child, by its name or by the address in its `href` or `url`. */
  readonly bases = new Map<string, string>()
  /** The children that Atom 0.3's `mode` says are in base64. */
  readonly encoded = new Set<string>()

  constructor(public base: string) {}

  baseOf(child: string): string {
    return this.bases.get(child) ?? this.base
  }

  /** An absolute address. Readers click it, so it must never be a script. */
  resolve(href: string | undefined, child = href): string | undefined {
    const url = href && child ? URL.parse(href, this.baseOf(child)) : null
    return url && /^https?:$/.test(url.protocol) ? url.href : undefined
  }
}

export interface Scan {
  /** The text to parse. Entries get an `xml:id`, since the parser leaves some of them out. */
  text: string
  feed: Context
  contextOf(entry: { xml?: { id?: string } }): Context
}

interface Element {
  base: string
  context?: Context
}

/** Finds the base of every child of a feed and of its entries. */
export function scanBases(text: string, url: string): Scan {
  const feed = new Context(url)
  if (!/xml:base|mode=["']base64/.test(text)) return { text, feed, contextOf: () => feed }

  const entries: Context[] = []
  const open: Element[] = []
  let marked = ''
  let copied = 0
  const parser: Parser = new Parser(
    {
      onopentag(tag, attributes) {
        const name = tag.slice(tag.indexOf(':') + 1).toLowerCase()
        const { base: outer = url, context: parent } = open.at(-1) ?? {}
        const own = attributes['xml:base']
        const base = (own !== undefined && URL.parse(own, outer)?.href) || outer
        const element: Element = { base }
        const child = (attributes.href ?? attributes.url)?.trim() ?? name
        if (parent && !parent.bases.has(child)) parent.bases.set(child, base)
        if (attributes.mode === 'base64') parent?.encoded.add(name)

        if (open.length === 0 || (open.length === 1 && name === 'channel')) {
          element.context = Object.assign(feed, { base })
        } else if (parent === feed && (name === 'item' || name === 'entry')) {
          element.context = new Context(base)
          const end = parser.endIndex - Number(text[parser.endIndex - 1] === '/')
          marked += `${text.slice(copied, end)} xml:id="${entries.push(element.context) - 1}"`
          copied = end
        }
        open.push(element)
      },
      onclosetag: () => void open.pop(),
    },
    { xmlMode: true },
  )
  parser.end(text)
  const contextOf: Scan['contextOf'] = ({ xml }) => entries[Number(xml?.id)] ?? feed
  return { text: marked + text.slice(copied), feed, contextOf }
}
