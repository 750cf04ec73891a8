import type { Bindings } from './bindings.ts'
import { type Entered, enteredValue } from './form-values.ts'
import type { Frame } from './frame.ts'

// From fpdf_annot.h.
const [note, freeText, ink, widget] = [1, 3, 15, 20]
const HIDDEN_FLAGS = 2 | 32
/** Any number of annotations can share one long string. */
const MAX_CHARACTERS = 1_000_000

/** The kinds that people add, from text boxes to highlights. */
const isMarkup = (type: number) => type === note || (type >= freeText && type <= ink)

/** Reads what was added to a page. `form` is 0 in a file with no form. */
export function readAnnotations(pdf: Bindings, frame: Frame, page: number, form: number) {
  const { api } = pdf
  const values: Entered[] = []
  const comments: string[] = []

  function textOf(annotation: number, type: number): string {
    const isField = type === widget && form !== 0
    if (!(isField || isMarkup(type)) || api.FPDFAnnot_GetFlags(annotation) & HIDDEN_FLAGS) return ''
    const text = isField ? enteredValue(pdf, form, annotation) : pdf.entry(annotation, 'Contents')
    return text.replace(/[\s\p{Cc}]+/gu, ' ').trim()
  }

  function add(text: string, annotation: number, type: number): void {
    // The typewriter tool fills in forms that have no fields.
    if (type === widget || pdf.entry(annotation, 'IT').toLowerCase() === 'freetexttypewriter') {
      api.FPDFAnnot_GetRect(annotation, pdf.scratch)
      values.push({ text, box: frame.rectangle(pdf) })
    } else comments.push(type === freeText ? text : `Comment: ${text}`)
  }

  const count = api.FPDFPage_GetAnnotCount(page)
  let length = 0
  for (let index = 0; index < count && length < MAX_CHARACTERS; index++) {
    const annotation = api.FPDFPage_GetAnnot(page, index)
    const type = api.FPDFAnnot_GetSubtype(annotation)
    const text = textOf(annotation, type)
    if (text) add(text, annotation, type)
    length += text.length
    api.FPDFPage_CloseAnnot(annotation)
  }
  return { values, comments }
}
