import { z } from 'zod'
import { markupAsUtf8 } from '../decode.ts'
import { type HtmlPage, type PageOptions, parsePage } from './page.ts'
import { applySelectors, type Selectors, selectorFault } from './selectors.ts'

const selector = z
  .string()
  .trim()
  .min(1)
  .superRefine((text, context) => {
    const fault = selectorFault(text)
    if (fault) context.addIssue(`not a CSS selector: ${fault}`)
  })

/** The options of `readHtml` that users set, to spread into a plugin's `z.object`. */
export const htmlOptions = {
  keep: z
    .array(selector)
    .optional()
    .describe('CSS selectors for the text of a page. By default, the main content'),
  drop: z.array(selector).optional().describe('CSS selectors for parts to leave out of the text'),
  fields: z
    .record(z.string(), selector)
    .optional()
    .describe('Fields to lift out of a page, each by a CSS selector'),
  inlineLinks: z
    .boolean()
    .optional()
    .describe('Write links into the text, as `[label](address)`. By default, only their labels'),
}

/** How to read a page. */
export interface HtmlOptions extends Selectors, PageOptions {
  /** The charset that the server or the enclosing file named, if any. */
  charset?: string
}

/** Reads a page's text, metadata and links. Without selectors it takes one pass. */
export function readHtml(source: Uint8Array | string, options: HtmlOptions = {}): HtmlPage {
  const html =
    typeof source === 'string' ? Buffer.from(source) : markupAsUtf8(source, options.charset)
  const page = parsePage(html, options)
  const hasSelectors = options.keep?.length || options.drop?.length || options.fields
  return hasSelectors ? applySelectors(page, html.toString(), options) : page
}
