import { collapseSpaces, decodeMarkup } from 'trawld/sdk/content'
import { Prose } from '../prose.ts'
import { type Content, corrupt, type Source } from '../reader.ts'
import { createXmlParser } from '../xml-parser.ts'

/** What XHTML, DocBook, TEI, JATS and OpenDocument call a break within text. */
const BREAKS = /(^|:)(br|sbr|lb|break|line-break|tab)$/i

/** Each element's text is a paragraph. Elements in the midst of text are part of that text. */
export function read({ bytes, charset, options }: Source): Content {
  const prose = new Prose(options.maxSize)
  const values = new Set<string>()
  let title: string | undefined
  let paragraph = ''
  let depth = 0
  let hasRoot = false
  /** The depth of the element whose text is being gathered; 0 between paragraphs. */
  let textAt = 0

  const parser = createXmlParser({
    ignore: new Set(['script', 'style']),
    open(name, attributes) {
      if (textAt && BREAKS.test(name)) paragraph += ' '
      depth++
      hasRoot = true
      if (textAt) return
      // Data files keep their values in attributes; drawings keep only geometry there.
      for (const [key, value] of Object.entries(attributes)) {
        if (!/^(xml|xsi:|d$|style$|class$)|:href$/.test(key)) values.add(value.trim())
      }
    },
    text(text) {
      if (!textAt && text.trim()) textAt = depth
      if (textAt) paragraph += text
    },
    close(name) {
      if (depth-- !== textAt) return
      const text = collapseSpaces(paragraph)
      if (name === 'title') title ??= text
      prose.paragraph(text)
      paragraph = ''
      textAt = 0
    },
  })
  const xml = decodeMarkup(bytes, charset, options.charset)
  parser.write(xml)
  // Checked before `end`, which closes whatever is still open.
  const isCutShort = hasRoot ? depth > 0 : /^\s*<(?!script|style)/.test(xml)
  if (isCutShort) throw corrupt('the XML ends before its root element does')
  parser.end()

  prose.paragraph([...values].filter(Boolean).join('\n'))
  return { title, text: prose.finish(), blocks: prose.blocks }
}
