// What runs in each page, before its own scripts. It is text, since it is not code for Node.

/** What `LOOK` finds. */
export interface Look {
  url: string
  isLoaded: boolean
  /** How many responses its scripts are waiting for, or are still reading. */
  awaited: number
  /** Milliseconds until its next timer is due. */
  nextTimer?: number
  /** Absent if it is over the size limit. */
  html?: string
  /** Links to other routes of this page, such as `#/guide`. */
  routes: string[]
}

/** These cannot work with no network, and a script that finds them missing does without. */
const REMOVALS = `
delete Navigator.prototype.serviceWorker
for (const name of ['RTCPeerConnection', 'webkitRTCPeerConnection', 'WebTransport', 'SharedWorker']) {
  delete window[name]
}`

/** The browser would ask for an icon after every page, which takes a sixth of the page's time. */
const NO_ICON = `
addEventListener('DOMContentLoaded', () => {
  document.head?.append(Object.assign(document.createElement('link'), { rel: 'icon' }))
  for (const link of document.querySelectorAll('link[rel~=icon i]')) link.href = 'data:,'
})`

const TIMERS = `
const timers = new Map()
for (const kind of ['Timeout', 'Interval']) {
  const [set, clear] = [window['set' + kind], window['clear' + kind]]
  window['set' + kind] = (handler, delay, ...rest) => {
    if (isRetired) return 0
    const id = set(handler, delay, ...rest)
    const due = () => timers.set(id, now() + (Number(delay) || 0))
    due()
    // A second timer notes that it ran. The handler may be a string, so it cannot be wrapped.
    const tracker = set(kind === 'Timeout' ? () => forget(id) : due, delay)
    trackers.set(id, () => clear(tracker))
    return id
  }
  window['clear' + kind] = (id) => {
    clear(id)
    forget(id)
  }
}
const trackers = new Map()
function forget(id) {
  trackers.get(id)?.()
  trackers.delete(id)
  timers.delete(id)
}`

const RESPONSES = `
let awaited = 0
function count(owner, name) {
  const original = owner[name]
  owner[name] = function (...given) {
    if (isRetired) return new Promise(() => {})
    awaited++
    return original.apply(this, given).finally(() => awaited--)
  }
}
count(window, 'fetch')
for (const name of ['json', 'text', 'arrayBuffer', 'blob']) count(Response.prototype, name)
const { send } = XMLHttpRequest.prototype
XMLHttpRequest.prototype.send = function (body) {
  if (isRetired) return
  this.addEventListener('loadend', () => awaited--, { once: true })
  awaited++
  return send.call(this, body)
}`

/** Writes the tree that a reader sees: open shadow roots take the place of their hosts' children. */
const SERIALIZER = `
const unseen = /^(?:noscript|template|style)$/
const childless = /^(?:area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/
const entities = { '&': '&amp;', '<': '&lt;', '"': '&quot;' }
const escaped = (text) => text.replace(/[&<"]/g, (sign) => entities[sign])
function childrenOf(element) {
  const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : []
  return slotted.length > 0 ? slotted : (element.shadowRoot ?? element).childNodes
}
function serialize(node, routes) {
  if (node instanceof Text) return escaped(node.data)
  if (!(node instanceof Element) || unseen.test(node.localName)) return ''
  const name = node.localName
  if (node instanceof HTMLAnchorElement && isRoute(node)) routes.add(node.href)
  let html = '<' + name
  for (const { name, value } of node.attributes) html += ' ' + name + '="' + escaped(value) + '"'
  html += '>'
  if (childless.test(name)) return html
  if (name === 'script') html += node.textContent.replace(/<(?=\\/script|!--)/gi, '\\\\u003c')
  else for (const child of childrenOf(node)) html += serialize(child, routes)
  return html + '</' + name + '>'
}
function isRoute({ hash, href, relList }) {
  if (!/^#[/!]/.test(hash) || relList.contains('nofollow')) return false
  // A route cannot have a fragment, so some routers name a heading in its query.
  const heading = new URLSearchParams(hash.split('?')[1]).get('id')
  const isHeading = /^H\\d$/.test(heading && document.getElementById(heading)?.tagName)
  return !isHeading && href.split('#')[0] === location.href.split('#')[0]
}`

/** A page that is done with can be silenced, unless it has used what `retire` cannot reach. */
const RETIREMENT = `
let isRetired = false
let mayOutliveRetirement = false
for (const name of ['Worker', 'indexedDB', 'caches', 'cookieStore']) {
  const value = window[name]
  const get = () => (mayOutliveRetirement = true) && value
  const set = (value) => Object.defineProperty(window, name, { value, writable: true })
  if (value) Object.defineProperty(window, name, { get, set, configurable: true })
}
for (const name of ['requestAnimationFrame', 'requestIdleCallback']) {
  const request = window[name]
  window[name] = (callback, options) => request((time) => isRetired || callback(time), options)
}
for (const type of ['beforeunload', 'pagehide', 'visibilitychange', 'unload']) {
  addEventListener(type, (event) => isRetired && event.stopImmediatePropagation(), true)
}
function retire() {
  isRetired = true
  for (const id of timers.keys()) clearTimeout(id)
  return !mayOutliveRetirement && !document.querySelector('iframe, frame')
}`

const LOOK = `

async function look(maxSize) {
  await new Promise((resolve) => whenIdle(resolve, { timeout: 500 }))
  const routes = new Set()
  const html = serialize(document.documentElement, routes)
  return {
    url: location.href,
    isLoaded: document.readyState === 'complete',
    awaited,
    nextTimer: timers.size > 0 ? Math.min(...timers.values()) - now() : undefined,
    html: html.length > maxSize ? undefined : html,
    routes: [...routes],
  }
}
Object.defineProperty(window, Symbol.for('trawld'), { value: { look, retire } })`

export const PAGE_SCRIPT = `(() => {
const now = performance.now.bind(performance)
const whenIdle = requestIdleCallback.bind(window)
${[REMOVALS, NO_ICON, TIMERS, RESPONSES, RETIREMENT, SERIALIZER, LOOK].join(';\n')}
})()`

/** An expression for the `Look`, once the page has nothing left to run. */
export const lookExpression = (maxSize: number) => `window[Symbol.for('trawld')].look(${maxSize})`

/** Silences the page, and is true if it can then do nothing to the next one. */
export const RETIRE = `window[Symbol.for('trawld')].retire()`

/** An origin's `localStorage` and `sessionStorage`. */
export type WebStorage = Record<'localStorage' | 'sessionStorage', [key: string, value: string][]>

export const READ_STORAGE = `({
  localStorage: Object.entries(localStorage),
  sessionStorage: Object.entries(sessionStorage),
})`

/** Empties what the tab itself holds. */
export const CLEAR_TAB = `window.name = ''; sessionStorage.clear(); localStorage.clear()`

export const storeExpression = (origin: string, storage: WebStorage) => `
if (window === top && location.origin === ${JSON.stringify(origin)}) {
  for (const [area, entries] of Object.entries(${JSON.stringify(storage)})) {
    for (const [key, value] of entries) window[area].setItem(key, value)
  }
}`
