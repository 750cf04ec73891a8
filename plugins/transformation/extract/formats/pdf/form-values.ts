import type { Bindings } from './bindings.ts'
import { heightOf } from './geometry.ts'
import type { Box, Word } from './model.ts'

const PASSWORD_FLAG = 1 << 13
const [checkBox, radioButton, comboBox, listBox, textField] = [2, 3, 4, 5, 6]
/** Bounds the search for labels. The values that are left still go at the end of the page. */
const MAX_COMPARISONS = 2_000_000

/** Text that was filled in, and where. */
export interface Entered {
  text: string
  box: Box
}

/** Adds values to a page's words, each after the label nearest to it. */
export function withFormValues(words: Word[], entered: Entered[]): Word[] {
  if (entered.length === 0) return words
  const byLabel = new Map<Word | undefined, Word[]>()
  let comparisons = 0
  for (const { text, box } of entered) {
    comparisons += words.length
    const label = comparisons < MAX_COMPARISONS ? labelOf(box, words) : undefined
    const values = byLabel.get(label) ?? []
    values.push(wordOf(text, box, label))
    byLabel.set(label, values)
  }
  const placed = words.flatMap((word) => [word, ...(byLabel.get(word) ?? [])])
  return placed.concat(byLabel.get(undefined) ?? [])
}

export function enteredValue(pdf: Bindings, form: number, annotation: number): string {
  const { api } = pdf
  const type = api.FPDFAnnot_GetFormFieldType(form, annotation)
  if (type === checkBox || type === radioButton) {
    return isChecked(pdf, annotation) ? '[x]' : '[ ]'
  }
  if (type === comboBox || type === listBox) {
    const chosen = chosenOptions(pdf, form, annotation)
    if (chosen) return chosen
  } else if (type !== textField) return ''
  if (api.FPDFAnnot_GetFormFieldFlags(form, annotation) & PASSWORD_FLAG) return ''
  return pdf.string((...into) => api.FPDFAnnot_GetFormFieldValue(form, annotation, ...into))
}

/** PDFium's own test works only on a page that is prepared for filling in. */
function isChecked(pdf: Bindings, annotation: number): boolean {
  const state = pdf.entry(annotation, 'AS')
  return state !== '' && state !== 'Off'
}

/** A choice's value may be only a code, while its label is what the page shows. */
function chosenOptions(pdf: Bindings, form: number, annotation: number): string {
  const { api } = pdf
  const labels: string[] = []
  const count = Math.min(api.FPDFAnnot_GetOptionCount(form, annotation), 1000)
  for (let index = 0; index < count; index++) {
    if (!api.FPDFAnnot_IsOptionSelected(form, annotation, index)) continue
    labels.push(
      pdf.string((...into) => api.FPDFAnnot_GetOptionLabel(form, annotation, index, ...into)),
    )
  }
  return labels.join(', ')
}

const isLevelWith = (word: Word, field: Box) =>
  word.baseline > field.top && word.baseline < field.bottom + 2

/** The nearest word on the field's own line, or failing that, above it. */
function labelOf(field: Box, words: Word[]): Word | undefined {
  let [nearest, least]: [Word | undefined, number] = [undefined, Infinity]
  for (const word of words) {
    if (word.baseline >= field.bottom + 2) continue
    const across = Math.abs(field.left - word.right)
    const distance = isLevelWith(word, field)
      ? across
      : 1000 + 100 * (field.top - word.baseline) - word.right
    if (distance < least) [nearest, least] = [word, distance]
  }
  return nearest
}

function wordOf(text: string, field: Box, label?: Word): Word {
  const size = label?.style.size ?? 10
  const isBeside = label && isLevelWith(label, field)
  const baseline = isBeside ? label.baseline : field.top + Math.min(size, heightOf(field))
  const style = { size, font: '', bold: false, monospaced: false, turned: false, artifact: false }
  const [top, bottom] = [baseline - 0.75 * size, baseline + 0.2 * size]
  return {
    left: field.left,
    right: field.right,
    top,
    bottom,
    text,
    baseline,
    style,
    afterSpace: true,
    order: 0,
  }
}
