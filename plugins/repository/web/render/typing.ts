import type { Locator, Page } from 'playwright-core'
import type { FormOptions } from '../form.ts'

const PASSWORD = 'input[type=password i]:visible'
const TEXT = 'input:is([type=text i], [type=email i], [type=tel i], :not([type])):visible'
const BUTTON = 'button:visible, input[type=submit i]:visible, [role=button]:visible'
const signInLabel = /\b(?:(?:log|sign)[ -]?(?:in|on)|submit|continue|enter)\b/i
const ACTION_MS = 5000

async function setField(fields: Locator, value: string): Promise<void> {
  if ((await fields.count()) === 0) return
  const field = fields.first()
  const type: string = await field.evaluate((element) => element.type)
  if (type.startsWith('select')) await field.selectOption(value)
  else if (type === 'checkbox') await field.check()
  else if (type === 'radio') {
    await fields.and(field.page().locator(`[value=${JSON.stringify(value)}]`)).check()
  } else if (type === 'hidden') {
    await field.evaluate((element, given) => element.setAttribute('value', given), value)
  } else await field.fill(value)
}

/** Fills in the page's form that has one password field, and sends it. */
export async function typeAndSubmit(page: Page, options: FormOptions): Promise<void> {
  const { username, password, fields = {} } = options
  page.setDefaultTimeout(ACTION_MS)
  // A form that asks for the password twice is for signing up.
  const forms = await page.locator('form', { has: page.locator(PASSWORD) }).all()
  const counts = await Promise.all(forms.map((form) => form.locator(PASSWORD).count()))
  const form = forms[counts.indexOf(1)]
  const root = form ?? page.locator('body')

  const inputs = root.locator(`${TEXT}, ${PASSWORD}`)
  const types: string[] = await inputs.evaluateAll((all) => all.map((input) => input.type))
  const at = types.indexOf('password')
  if (at > 0 && username !== undefined) await inputs.nth(at - 1).fill(username)
  for (const [name, value] of Object.entries(fields)) {
    await setField(root.locator(`[name=${JSON.stringify(name)}]`), value)
  }
  // Playwright's error would quote the value.
  await inputs
    .nth(at)
    .fill(password)
    .catch(() => Promise.reject(new Error('the password field cannot be filled in')))

  const submits = form?.locator('[type=submit i]:visible, button:not([type]):visible')
  const buttons = [submits, root.locator(BUTTON, { hasText: signInLabel }), root.locator(BUTTON)]
  for (const candidates of buttons) {
    if (candidates && (await candidates.count()) > 0) {
      return candidates.last().dispatchEvent('click')
    }
  }
  await inputs.nth(at).press('Enter', { noWaitAfter: true })
}
