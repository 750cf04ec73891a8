import { useEffect, useRef, useState } from 'preact/hooks'
import { type ApiError, request, signals } from './api.ts'
import { pause } from './online.ts'

/** However many events come, a view is fetched no more often than this. */
const MIN_GAP_MS = 300
/** Between requests a view waits this many times as long as the last took, to spare a busy daemon. */
const REST_FACTOR = 3
const MAX_REST_MS = 5000
/** Edits made elsewhere raise no event, so a quiet view is fetched this often. */
const IDLE_MS = 5000

export interface Live<T> {
  data?: T
  error?: ApiError
}

function nextChange(ms: number, stop: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer)
      signals.removeEventListener('change', wake)
      resolve()
    }
    const timer = setTimeout(wake, ms)
    signals.addEventListener('change', wake, { signal: stop })
  })
}

/** Fetches a path, and again after each event. `isBusy` data is also fetched every second. */
export function useLive<T>(
  path: string | undefined,
  isBusy: (data: T) => boolean = () => false,
): Live<T> {
  const [state, setState] = useState<Live<T> & { path?: string }>({})
  const latest = useRef(isBusy)
  latest.current = isBusy
  useEffect(() => {
    const stop = new AbortController()
    const follow = async (wanted: string) => {
      let data: T | undefined
      while (!stop.signal.aborted) {
        // Listening starts first, so that an event during the request is not missed.
        const changed = nextChange(IDLE_MS, stop.signal)
        const start = performance.now()
        let error: ApiError | undefined
        if (!document.hidden || data === undefined) {
          try {
            data = await request<T>('GET', wanted, { signal: stop.signal })
          } catch (thrown) {
            error = thrown as ApiError
            // What was last seen stays up while the daemon is away, and so does a half-filled form.
            if (error.status >= 400 && error.status < 500) data = undefined
          }
          if (!stop.signal.aborted) setState({ path: wanted, data, error })
        }
        const busy = data !== undefined && latest.current(data)
        const rest = Math.min((performance.now() - start) * REST_FACTOR, MAX_REST_MS)
        await Promise.all([
          pause(Math.max(rest, MIN_GAP_MS)),
          busy ? Promise.race([changed, pause(1000)]) : changed,
        ])
      }
    }
    if (path) void follow(path)
    return () => stop.abort()
  }, [path])
  return state.path === path ? state : {}
}
