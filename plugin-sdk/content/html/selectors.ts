import { createRequire } from 'node:module'
import type { AnyNode, Element } from 'domhandler'
import { type HtmlPage, type PageOptions, parsePage } from './page.ts'
import { htmlparser, parseTree } from './tree.ts'

/** CSS selectors that say what a page's text and fields are. */
export interface Selectors {
  keep?: string[]
  drop?: string[]
  fields?: Record<string, string>
}

// Loaded on first use, and synchronously, so that a schema can check a selector.
const require = createRequire(import.meta.url)
const cssSelect = (): typeof import('css-select') => require('css-select')

/** What is wrong with a selector, if anything. */
export function selectorFault(selector: string): string | undefined {
  try {
    cssSelect().compile(selector)
    return undefined
  } catch (error) {
    return (error as Error).message
  }
}

function render(nodes: AnyNode[]): Buffer {
  const { getOuterHTML } = htmlparser().DomUtils
  return Buffer.from(nodes.map((node) => `<div>${getOuterHTML(node)}</div>`).join(''))
}

function outermost(elements: Element[]): Element[] {
  const chosen = new Set<AnyNode>(elements)
  return elements.filter((element) => {
    let ancestor = element.parent
    while (ancestor && !chosen.has(ancestor)) ancestor = ancestor.parent
    return !ancestor
  })
}

/** An element that is asked for by name is wanted even if the page hides it. */
function shown(element: Element): Element {
  element.attribs.hidden = 'until-found'
  return element
}

function liftedValue(element: Element): string {
  const { content, datetime, href } = element.attribs
  const stated = content ?? datetime ?? (element.name === 'link' ? href : undefined)
  return stated?.trim() ?? parsePage(render(element.children), { whole: true }).text
}

/** Replaces a page's text and adds to its fields, as the selectors say. Its links stay. */
export function applySelectors(
  page: HtmlPage,
  html: string,
  options: Selectors & PageOptions,
): HtmlPage {
  const { keep = [], drop = [], fields = {} } = options
  const tree = parseTree(html)
  const select = (list: string[]) =>
    list.length > 0 ? cssSelect().selectAll<AnyNode, Element>(list.join(','), tree) : []

  const lifted: HtmlPage['fields'] = {}
  for (const [name, selector] of Object.entries(fields)) {
    const [first, ...others] = select([selector]).map(liftedValue).filter(Boolean)
    if (first) lifted[name] = others.length > 0 ? [first, ...others] : first
  }

  for (const element of select(drop)) element.children = []
  const kept = outermost(select(keep))
  const url = (page.base && URL.parse(page.base, options.url)?.href) || options.url
  const content =
    kept.length > 0
      ? parsePage(render(kept.map(shown)), { ...options, url, whole: true })
      : parsePage(render([tree]), options)

  const { headings: _replaced, ...described } = page.fields
  const { text, blocks } = content
  return { ...page, text, blocks, fields: { ...content.fields, ...described, ...lifted } }
}
