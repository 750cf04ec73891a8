import type { XmlElement } from '../xml-tree.ts'
import { equationOf } from './omml.ts'

/** The elements that RTF writes as groups. Their control words are their names after an `m`. */
const elements =
  /^m(?:acc|bar|d|eqArr|f|func|groupChr|lim(?:Low|Upp)|m|nary|rad|sPre|sSub|s(?:Sub)?Sup)(?:Pr)?$/
const parts = /^m(?:e|num|den|deg|sub|sup|lim|fName|mr)$/
const properties = /^m(?:chr|begChr|endChr|sepChr|type|pos)$/

/** Rebuilds an equation from its groups, which mirror Office Math. */
export class Equation {
  readonly #root: XmlElement = { name: 'oMath', attributes: {}, children: [] }
  /** The open elements, each with the depth of its group. */
  readonly #open: { element: XmlElement; depth: number }[]

  constructor(depth: number) {
    this.#open = [{ element: this.#root, depth }]
  }

  control(word: string, depth: number): void {
    const outer = this.#open.at(-1)
    const isElement = [elements, parts, properties].some((kind) => kind.test(word))
    if (!outer || outer.depth === depth || !isElement) return
    const element = { name: word.slice(1), attributes: {}, children: [] }
    outer.element.children.push(element)
    this.#open.push({ element, depth })
  }

  write(text: string): void {
    const { element = this.#root } = this.#open.at(-1) ?? {}
    if (properties.test(`m${element.name}`)) element.attributes['m:val'] = text.trim()
    else element.children.push({ name: 't', attributes: {}, children: [text] })
  }

  /** Ends the group at this depth, and gives the TeX if that was the equation's own. */
  close(depth: number): string | undefined {
    if (this.#open.at(-1)?.depth === depth) this.#open.pop()
    return this.#open.length === 0 ? equationOf(this.#root) : undefined
  }
}
