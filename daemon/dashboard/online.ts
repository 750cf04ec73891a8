import { useEffect, useState } from 'preact/hooks'
import { isOnline, linesOf, send, setOnline, signal, signals } from './api.ts'

const RECONNECT_MS = 1000
/** A frozen daemon keeps its connections open, so only an unanswered request reveals it. */
const PING_MS = 2000
const PING_TIMEOUT_MS = 4000

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms))

export function useOnline(): boolean {
  const [online, show] = useState(isOnline)
  useEffect(() => {
    const update = () => show(isOnline())
    update()
    signals.addEventListener('connection', update)
    return () => signals.removeEventListener('connection', update)
  }, [])
  return online
}

async function keepPinging(stopped: AbortSignal): Promise<void> {
  for (await pause(PING_MS); !stopped.aborted; await pause(PING_MS)) {
    const late = setTimeout(setOnline, PING_TIMEOUT_MS, false)
    await send('POST', '/sign-in', { signal: stopped }).catch(() => {})
    clearTimeout(late)
  }
}

/** Checks that the daemon answers and, if the token allows, follows its events. */
export function useHeartbeat(followsEvents: boolean): void {
  useEffect(() => {
    let stop = new AbortController()
    const follow = async ({ signal: stopped }: AbortController) => {
      while (!stopped.aborted) {
        try {
          const response = await send('GET', '/events', { signal: stopped })
          signal('change')
          for await (const line of linesOf(response)) if (line.startsWith('data:')) signal('change')
        } catch {
          // The next try tells whether the daemon is away.
        }
        await pause(RECONNECT_MS)
      }
    }
    // A browser allows six connections to a host, so tabs that are out of sight give theirs up.
    const restart = () => {
      stop.abort()
      stop = new AbortController()
      if (document.hidden) return
      void keepPinging(stop.signal)
      if (followsEvents) void follow(stop)
    }
    restart()
    document.addEventListener('visibilitychange', restart)
    return () => {
      stop.abort()
      document.removeEventListener('visibilitychange', restart)
    }
  }, [followsEvents])
}
