import { Parser } from 'htmlparser2'
import { SkipDocument } from 'trawld/sdk'
import { MAX_DEPTH, tooDeep } from './reader.ts'
import type { Attributes, XmlElement } from './xml-tree.ts'

export type { Attributes }

const MAX_GATHERED_NODES = 2_000_000

/** Is told of elements by their local names, since each writer picks its own prefixes. */
export interface XmlVisitor {
  /** Elements to pass over, with all that is in them. */
  ignore?: ReadonlySet<string>
  /** Elements that go whole to `element`, where their parts must be read out of order or later. */
  gather?: ReadonlySet<string>
  open?(name: string, attributes: Attributes, parent: string): void
  /** One element's text may come in several pieces. */
  text?(text: string, element: string): void
  close?(name: string): void
  element?(element: XmlElement, parent: string): void
}

/** A streaming parser. It reads no DTD, so declared entities can neither multiply nor fetch. */
export function createXmlParser(visitor: XmlVisitor): Parser {
  const path: string[] = []
  const gathering: XmlElement[] = []
  let nodes = 0
  let ignoredAt = 0
  const gather = (node: XmlElement | string) => {
    if (++nodes > MAX_GATHERED_NODES) {
      throw new SkipDocument('a slide, text box or formula has over two million elements')
    }
    gathering.at(-1)?.children.push(node)
  }
  return new Parser(
    {
      onopentag(tag, attributes) {
        const parent = path.at(-1) ?? ''
        const name = tag.slice(tag.indexOf(':') + 1)
        if (path.push(name) > MAX_DEPTH) throw tooDeep()
        if (!ignoredAt && visitor.ignore?.has(name)) ignoredAt = path.length
        if (ignoredAt) return
        if (gathering.length > 0 || visitor.gather?.has(name)) {
          const element = { name, attributes, children: [] }
          gather(element)
          gathering.push(element)
        } else visitor.open?.(name, attributes, parent)
      },
      ontext(text) {
        if (ignoredAt || path.length === 0) return
        if (gathering.length > 0) gather(text)
        else visitor.text?.(text, path.at(-1) ?? '')
      },
      onclosetag() {
        const name = path.pop() ?? ''
        if (ignoredAt) {
          if (path.length < ignoredAt) ignoredAt = 0
          return
        }
        const element = gathering.pop()
        if (!element) visitor.close?.(name)
        else if (gathering.length === 0) visitor.element?.(element, path.at(-1) ?? '')
        // The count goes on until the paragraph ends, since a visitor may keep its elements so long.
        if (nodes > 0 && gathering.length === 0 && !path.includes('p')) nodes = 0
      },
    },
    { xmlMode: true },
  )
}

/** Shows a visitor what is inside a gathered element, as the parser would have. */
export function replay({ name, children }: XmlElement, visitor: XmlVisitor): void {
  for (const child of children) {
    if (typeof child === 'string') visitor.text?.(child, name)
    else if (visitor.gather?.has(child.name)) visitor.element?.(child, name)
    else if (!visitor.ignore?.has(child.name)) {
      visitor.open?.(child.name, child.attributes, name)
      replay(child, visitor)
      visitor.close?.(child.name)
    }
  }
}

/** The value of an attribute with this local name and any prefix. */
export function prefixed(attributes: Attributes, name: string): string | undefined {
  for (const key in attributes) {
    if (key.endsWith(name) && key.at(-name.length - 1) === ':') return attributes[key]
  }
  return undefined
}

/** The whole number in an attribute, or `fallback`. */
export function integerOr<T>(value: string | undefined, fallback: T): number | T {
  return value && /^-?\d{1,9}$/.test(value) ? Number(value) : fallback
}
