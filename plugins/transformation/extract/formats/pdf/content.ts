import { readAnnotations } from './annotations.ts'
import type { Bindings } from './bindings.ts'
import { withFormValues } from './form-values.ts'
import { Frame } from './frame.ts'
import type { PageContent } from './model.ts'
import { readRules } from './rules.ts'
import { Styles } from './styles.ts'
import { readWords } from './words.ts'

/** No page that a person reads has more, and laying them out takes memory. */
const MAX_CHARACTERS = 200_000

/** Reads what is drawn on a page, unless there is too much. `form` is 0 in a file with no form. */
export function readContent(pdf: Bindings, page: number, form: number): PageContent | undefined {
  const textPage = pdf.api.FPDFText_LoadPage(page)
  try {
    if (pdf.api.FPDFText_CountChars(textPage) > MAX_CHARACTERS) return undefined
    const frame = new Frame(pdf, page, textPage)
    const drawn = readWords(pdf, frame, new Styles(pdf, frame, page, textPage), textPage)
    const { values, comments } = readAnnotations(pdf, frame, page, form)
    const words = withFormValues(drawn, values)
    words.forEach((word, order) => {
      word.order = order
    })
    const drawing = words.length > 0 ? readRules(pdf, frame, page) : { rules: [], shades: [] }
    return { height: frame.height, words, ...drawing, comments }
  } finally {
    pdf.api.FPDFText_ClosePage(textPage)
  }
}
