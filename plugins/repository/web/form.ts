import { selectAll, selectOne } from 'css-select'
import type { AnyNode, Element } from 'domhandler'
import { DomUtils, parseDocument } from 'htmlparser2'
import type { Options } from './options.ts'

export type FormOptions = NonNullable<Options['form']>

const passwordField = 'input[type=password i][name]'
const textField = 'input[name]:is([type=text i], [type=email i], :not([type]))'
const submitButton = 'input[type=submit i], button:not([type=button i], [type=reset i])'
const sentAsTheyAre = `input[name]:not([type=submit i], [type=button i], [type=reset i],
  [type=image i], [type=file i], [type=checkbox i]:not([checked]), [type=radio i]:not([checked]))`
const submitHandler = /\(\s*['"]submit['"]\s*,|\.onsubmit\s*=|\.submit\(\s*[^\s)]/

const all = (selector: string, root: AnyNode) => selectAll<AnyNode, Element>(selector, root)
const first = (selector: string, root: AnyNode) => selectOne<AnyNode, Element>(selector, root)

function presetValues(form: Element): URLSearchParams {
  const values = new URLSearchParams()
  for (const { attribs } of all(`${sentAsTheyAre}:not([disabled])`, form)) {
    values.append(attribs.name as string, attribs.value ?? ('checked' in attribs ? 'on' : ''))
  }
  for (const select of all('select[name]', form)) {
    const option = first('option[selected]', select) ?? first('option', select)
    const value = option && (option.attribs.value ?? DomUtils.textContent(option).trim())
    if (value !== null) values.append(select.attribs.name as string, value)
  }
  const button = first(submitButton, form)?.attribs
  if (button?.name) values.append(button.name, button.value ?? '')
  return values
}

export interface FilledForm {
  action: URL
  body: string
  /** Whether a script seems to send it, or to change what is sent. */
  isScripted: boolean
}

function isScripted(form: Element, tree: AnyNode): boolean {
  const { method = '', action = '', onsubmit } = form.attribs
  if (onsubmit || method.toLowerCase() !== 'post' || /^(?:#|javascript:)/i.test(action)) return true
  if (first(submitButton, form)?.attribs.onclick) return true
  return all('script', tree).some((script) => submitHandler.test(DomUtils.textContent(script)))
}

/** Fills in a page's sign-in form as a person would, keeping its hidden fields. */
export function fillForm(html: string, page: URL, options: FormOptions): FilledForm | undefined {
  const { username, password, fields } = options
  const tree = parseDocument(html)
  const forms = all(`form:has(${passwordField})`, tree)
  // A form that asks for the password twice is for signing up.
  const form = forms.find((candidate) => all(passwordField, candidate).length === 1)
  if (!form) return undefined

  const values = presetValues(form)
  const inputs = all(`${textField}, ${passwordField}`, form)
  const at = inputs.indexOf(first(passwordField, form) as Element)
  const userInput = inputs[at - 1]
  if (userInput && username !== undefined) values.set(userInput.attribs.name as string, username)
  values.set(inputs[at]?.attribs.name as string, password)
  for (const [name, value] of Object.entries(fields ?? {})) values.set(name, value)

  const base = new URL(first('base[href]', tree)?.attribs.href ?? '', page)
  const action = form.attribs.action ? new URL(form.attribs.action, base) : page
  return { action, body: values.toString(), isScripted: isScripted(form, tree) }
}
