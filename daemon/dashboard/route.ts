import { useEffect, useState } from 'preact/hooks'
import { withQuery } from './paths.ts'

export interface Route {
  parts: string[]
  query: URLSearchParams
}

function current(): Route {
  const [path = '', ...query] = location.hash.slice(1).split('?')
  return { parts: path.split('/').filter(Boolean), query: new URLSearchParams(query.join('?')) }
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current)
  useEffect(() => {
    const update = () => setRoute(current())
    addEventListener('hashchange', update)
    return () => removeEventListener('hashchange', update)
  }, [])
  return route
}

/** The address of this view with one value of its query changed, or taken out if it is empty. */
export function hereWith(key: string, value?: string): string {
  const { parts, query } = current()
  return `#${withQuery(`/${parts.join('/')}`, { ...Object.fromEntries(query), [key]: value })}`
}

export function go(path: string): void {
  location.hash = path
}
