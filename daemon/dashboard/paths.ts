// Paths are the same in the API and in the dashboard's own addresses.

/** A path with a query. Empty values are left out. */
export function withQuery(
  path: string,
  query: Record<string, string | string[] | number | undefined | null>,
): string {
  const given = Object.entries(query).flatMap(([key, values]) =>
    [values].flat().flatMap((value) => (value || value === 0 ? [[key, String(value)]] : [])),
  )
  const text = String(new URLSearchParams(given))
  return text ? `${path}?${text}` : path
}

export const jobPath = (name: string, rest = '') => `/jobs/${encodeURIComponent(name)}${rest}`
export const connectionPath = (name: string, rest = '') =>
  `/connections/${encodeURIComponent(name)}${rest}`
export const explainPath = (job: string, query: { id?: string | null; user?: string | null }) =>
  withQuery(jobPath(job, '/explain'), query)

export const isWebAddress = (url: string) => /^https?:\/\//i.test(url)
