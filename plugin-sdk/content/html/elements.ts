import { hashOfName, TermTable } from './terms.ts'

/** How an element sets its content apart from the text around it. */
export type Layout = 'inline' | 'spaced' | 'block' | 'heading' | 'preformatted'

/** What the reader knows about one kind of element. */
export interface ElementKind {
  readonly name: string
  /** Its place among all kinds, for tables. */
  readonly index: number
  readonly layout: Layout
  /** It never has content or an end tag. */
  readonly empty: boolean
  /** A reader never sees its content as text. */
  readonly invisible: boolean
  /** Its content is not markup, and runs up to this. */
  readonly rawUntil: RegExp | undefined
  /** The indexes of the open elements that its start tag ends, since their end tags are optional. */
  readonly ends: readonly number[]
  /** Its start tag ends the open cell of a table, whatever is still open in that cell. */
  readonly endsCell: boolean
}

const words = (list: string) => list.split(/\s+/)

const layouts: [Layout, string][] = [
  ['spaced', 'br button label input img select textarea'],
  ['heading', 'h1 h2 h3 h4 h5 h6'],
  ['preformatted', 'pre xmp listing'],
  [
    'block',
    `address article aside blockquote caption center dd details dialog div dl dt fieldset figcaption
     figure footer form header hgroup hr legend li main menu nav noscript ol p search section summary
     table tbody td tfoot th thead tr ul`,
  ],
]
const inline = words('a b body code html object span strong sup time')
const empty = words('area base br col embed frame hr img input link meta param source track wbr')
const raw = words('script style title textarea xmp iframe noembed')
const invisible = words(
  'script style title textarea iframe noembed template svg math select datalist audio video rp',
)
const siblings = ['li', 'dt dd', 'td th', 'h1 h2 h3 h4 h5 h6'].map(words)
const rowGroups = words('thead tbody tfoot')

function endedBy(name: string, layout: Layout): string[] {
  if (layout === 'inline' || layout === 'spaced' || name === 'noscript') return []
  if (name === 'tr') return words('p td th tr caption')
  if (rowGroups.includes(name)) return [...endedBy('tr', layout), ...rowGroups]
  return ['p', ...(siblings.find((group) => group.includes(name)) ?? [])]
}

const layoutOf = new Map(
  layouts.flatMap(([layout, list]) => words(list).map((name) => [name, layout] as const)),
)
/** `-` stands for custom elements, and the empty name for all the others. Both are inline. */
const listed = ['', '-', ...inline, ...empty, ...raw, ...invisible, ...layoutOf.keys()]
/** As keys they are interned, and so are compared by their addresses. */
const names = Object.keys(Object.fromEntries(listed.map((name) => [name, true])))

const kinds = names.map((name, index): ElementKind => {
  const layout = layoutOf.get(name) ?? 'inline'
  return {
    name,
    index,
    layout,
    empty: empty.includes(name),
    invisible: invisible.includes(name),
    rawUntil: raw.includes(name) ? new RegExp(`</${name}[\\s/>]`, 'gi') : undefined,
    ends: endedBy(name, layout).map((other) => names.indexOf(other)),
    endsCell: endedBy(name, layout).includes('td'),
  }
})

/** How many kinds there are. */
export const KIND_COUNT = kinds.length

/** The kind with this lower-case name. */
export function kindNamed(name: string): ElementKind {
  return kinds[Math.max(names.indexOf(name), 0)] as ElementKind
}

const byHash = new TermTable(kinds.slice(2).map(({ name, index }) => [hashOfName(name), index]))

/** The kind whose name has this hash. */
export function kindOf(hash: number, hasHyphen: boolean): ElementKind {
  return kinds[hasHyphen ? 1 : byHash.get(hash) | 0] as ElementKind
}
