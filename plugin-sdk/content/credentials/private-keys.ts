const MASK = '[private key removed]'

/** The header, and what follows it up to the next header or footer. */
const PEM_KEY =
  /(BEGIN (?:[A-Z\d]+ ){0,2}PRIVATE KEY(?: BLOCK)? ?-{4})((?:(?!-{4} ?(?:END|BEGIN) ).){0,16000})/gs
const BASE64_LINES = /[A-Za-z\d+/=]{20,}(?:\s+[A-Za-z\d+/=]{20,})*/g
/** "-----BEGIN " in base64, as Kubernetes and many settings hold a key. */
const WRAPPED = 'LS0tLS1CRUdJTi'
const WRAPPED_PEM = new RegExp(`${WRAPPED}[\\w+/]{60,}`, 'g')
const PUTTY_HEADER = 'Private-Lines: '
const PUTTY_KEY = /(Private-Lines: \d+\s+)[\w+/=]{24,}(?:\s+[\w+/=]{20,})*/g
const AGE_KEY = /AGE-SECRET-KEY-1[\dA-Z]{58}/g

/** How much text must be seen together to know a key. */
export const KEY_SPAN = 4096
/** Room for the headers that may stand before a key's data, such as `DEK-Info` and `Comment`. */
const HEADER_SPAN = 500

/** A manual's stand-in is cut short with dots, or repeats a few letters. */
function isKeyData(data: string): boolean {
  const line = /[A-Za-z\d+/]{44,}/.exec(data.slice(0, HEADER_SPAN))
  if (!line || /\.\.\.|…/.test(data)) return false
  // Code that only names the header has other statements between it and any long word.
  const before = data.slice(0, line.index)
  return !/[;={}]/.test(before.replace(/&#?\w+;/g, '')) && new Set(line[0]).size >= 12
}

function maskPem(whole: string, header: string, data: string): string {
  return isKeyData(data) ? header + data.replace(BASE64_LINES, MASK) : whole
}

function maskWrapped(base64: string): string {
  return hasPrivateKey(Buffer.from(base64, 'base64').toString('latin1')) ? MASK : base64
}

/** A text without the data of its private keys: PEM, OpenSSH, PGP, PuTTY or age. */
export function maskPrivateKeys(text: string): string {
  let masked = text
  // Every document comes here, and looking for a word costs far less than a pattern does.
  if (text.includes('KEY')) masked = masked.replace(PEM_KEY, maskPem).replace(AGE_KEY, MASK)
  if (text.includes(PUTTY_HEADER)) masked = masked.replace(PUTTY_KEY, `$1${MASK}`)
  if (text.includes(WRAPPED)) masked = masked.replace(WRAPPED_PEM, maskWrapped)
  return masked
}

export function hasPrivateKey(text: string): boolean {
  return maskPrivateKeys(text) !== text
}
