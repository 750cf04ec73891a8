import { decodeMarkup, readHtml } from 'trawld/sdk/content'
import { type Content, corrupt, type Source } from '../reader.ts'

export function read({ bytes, charset, url, options }: Source): Content {
  const html = options.charset ? decodeMarkup(bytes, charset, options.charset) : bytes
  const content = readHtml(html, { ...options, charset, url })
  if (!content.text && endsInHead(bytes.toString('latin1'))) {
    throw corrupt('the page ends before its body')
  }
  return content
}

/** End tags are optional, so this is all the damage that can be told from a sloppy page. */
function endsInHead(html: string): boolean {
  if (/<(body|frameset|\/html)/i.test(html)) return false
  return /<(html|head)[\s>]/i.test(html) || html.lastIndexOf('<') > html.lastIndexOf('>')
}
