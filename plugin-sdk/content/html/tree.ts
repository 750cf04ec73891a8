import { createRequire } from 'node:module'
import type { AnyNode } from 'domhandler'
import { SkipDocument } from '../../errors.ts'

/** Trees are walked recursively, and browsers too stop nesting here. */
const MAX_DEPTH = 512

const require = createRequire(import.meta.url)
/** Loaded on first use, since most pages need no tree. */
export const htmlparser = (): typeof import('htmlparser2') => require('htmlparser2')

export function parseTree(html: string): AnyNode {
  const { DomHandler, Parser } = htmlparser()
  class ShallowHandler extends DomHandler {
    override onopentag(name: string, attributes: Record<string, string>): void {
      if (this.tagStack.length > MAX_DEPTH) {
        throw new SkipDocument(`it has elements nested over ${MAX_DEPTH} deep`)
      }
      super.onopentag(name, attributes)
    }
  }
  const handler = new ShallowHandler()
  new Parser(handler, { recognizeSelfClosing: true }).end(html)
  return handler.root
}
