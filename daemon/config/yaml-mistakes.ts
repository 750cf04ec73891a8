import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  Lexer,
  Parser,
  visit,
  type YAMLError,
} from 'yaml'

/** Something wrong at a character of a YAML text. */
export interface Mistake {
  message: string
  offset?: number
}

/** Well past `MAX_DEPTH`, which gives a better place, and well short of the call stack's end. */
const MAX_OPEN = 200
const MAX_TOKENS = 250_000

/** Finds what would exhaust the stack or the memory of the parser, which can abort the process. */
export function excessIn(text: string): Mistake | undefined {
  const parser = new Parser()
  let tokens = 0
  for (const token of new Lexer().lex(text)) {
    // Each error costs a stack trace, and what follows a stray bracket is all errors.
    const stray = Array.from(parser.next(token)).find((parsed) => parsed.type === 'error')
    if (stray) return { message: stray.message, offset: stray.offset }
    const { stack, offset } = parser
    if (stack.length > MAX_OPEN) return { message: 'it is nested too deeply', offset }
    if (++tokens > MAX_TOKENS) return { message: 'it is over the limit of 250,000 tokens', offset }
  }
  return undefined
}

const rewordings: Partial<Record<YAMLError['code'], string>> = {
  BAD_DQ_ESCAPE: 'a backslash in double quotes starts an escape; use single quotes, or /',
  MULTIPLE_DOCS: 'a second document starts here; remove the "---"',
  TAG_RESOLVE_FAILED: 'a value that starts with ! must be in quotes',
}

/** The first mistake in a document that was parsed without `uniqueKeys`, which is quadratic. */
export function mistakeIn(document: Document, text: string): Mistake | undefined {
  const found: Mistake[] = []
  const anchors = new Set<string | undefined>()
  const oddIndent = /^ *(?:-|(?:- +)?[\w.-]+:)?[\u00a0\u2000-\u200b\u202f\u3000]/m.exec(text)
  if (oddIndent) {
    const message = 'this line has no-break spaces; retype them as plain ones'
    found.push({ message, offset: oddIndent.index })
  }
  visit(document, (_, node) => {
    if (isAlias(node) && !anchors.has(node.source)) {
      const message = `a value that starts with * must be in quotes, unless an anchor &${node.source} comes before it`
      found.push({ message, offset: node.range?.[0] })
    }
    if (isNode(node)) anchors.add(node.anchor)
    const keys = new Set<string>()
    for (const { key } of isMap(node) ? node.items : []) {
      if (!isScalar(key) || key.source === '<<') continue
      const name = String(key.value)
      const message = `"${name}" is given twice; merge the two, or remove one`
      if (keys.has(name)) found.push({ message, offset: key.range?.[0] })
      keys.add(name)
    }
  })
  const tags = document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')
  for (const { code, message, pos } of [...document.errors, ...tags]) {
    found.push({ message: rewordings[code] ?? message, offset: pos[0] })
  }
  return found.sort((a, b) => (a.offset ?? 0) - (b.offset ?? 0))[0]
}
