import type { AnyNode } from 'domhandler'
import { collapseSpaces } from '../whitespace.ts'
import { parseTree } from './tree.ts'

/** TeX for the elements whose meaning lies in where their children stand. */
const templates: Record<string, (parts: string[]) => string> = {
  mfrac: ([above = '', below = '']) => `\\frac{${above}}{${below}}`,
  msqrt: (parts) => `\\sqrt{${parts.join('')}}`,
  mroot: ([base = '', index = '']) => `\\sqrt[${index}]{${base}}`,
  msub: ([base = '', below = '']) => `${base}_{${below}}`,
  munder: ([base = '', below = '']) => `${base}_{${below}}`,
  msup: ([base = '', above = '']) => `${base}^{${above}}`,
  mover: ([base = '', above = '']) => `${base}^{${above}}`,
  msubsup: ([base = '', below = '', above = '']) => `${base}_{${below}}^{${above}}`,
  munderover: ([base = '', below = '', above = '']) => `${base}_{${below}}^{${above}}`,
  mfenced: (parts) => `(${parts.join(', ')})`,
  mtable: (rows) => `\\begin{matrix} ${rows.join(' \\\\ ')} \\end{matrix}`,
  mtr: (cells) => cells.join(' & '),
  mtext: (parts) => ` ${parts.join('')} `,
}

/** Comments and white space must not count among an element's parts. */
function isContent(node: AnyNode): boolean {
  return node.type === 'text' ? node.data.trim() !== '' : 'children' in node
}

function texOf(node: AnyNode): string {
  if (node.type === 'text') return node.data.trim()
  if (!('children' in node)) return ''
  const children = node.children.filter(isContent)
  if (!('attribs' in node)) return children.map(texOf).join('')
  if (node.attribs.alttext) return node.attribs.alttext
  const name = node.name.replace(/.*:/, '')
  if (name === 'semantics') {
    const stated = children.find((it) => 'attribs' in it && /tex/i.test(it.attribs.encoding ?? ''))
    const chosen = stated ?? children[0]
    return chosen ? texOf(chosen) : ''
  }
  const parts = children.map(texOf)
  return Object.hasOwn(templates, name) ? (templates[name]?.(parts) as string) : parts.join('')
}

/** A formula in MathML, as TeX between dollar signs. Its bare text would turn ½ into 12. */
export function formulaOf(mathml: string): string {
  const tex = collapseSpaces(texOf(parseTree(mathml)))
  return tex && `$${tex}$`
}
