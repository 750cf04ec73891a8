/** How long to wait for a view's rows to load, before giving up on its old position. */
const LOADING_MS = 3000

const positions = new Map<string, number>()
let restoring: AbortController | undefined

/** Each entry of the history gets a key, by which its position is remembered. */
function entryKey(): string {
  if (typeof history.state !== 'string') history.replaceState(`${Math.random()}`, '')
  return history.state
}

function restore(top: number): void {
  restoring = new AbortController()
  const signal = AbortSignal.any([restoring.signal, AbortSignal.timeout(LOADING_MS)])
  const growth = new ResizeObserver(() => scrollTo(0, top))
  growth.observe(document.body)
  signal.addEventListener('abort', () => growth.disconnect())
  for (const type of ['wheel', 'pointerdown', 'keydown']) {
    addEventListener(type, () => restoring?.abort(), { signal })
  }
}

/** Back and Forward return to where a view was, once its rows have loaded. Other views start at the top. */
export function rememberScrolling(): void {
  history.scrollRestoration = 'manual'
  let key = entryKey()
  addEventListener('hashchange', () => {
    restoring?.abort()
    positions.set(key, scrollY)
    key = entryKey()
    const top = positions.get(key)
    if (top) restore(top)
    else scrollTo(0, 0)
  })
}
