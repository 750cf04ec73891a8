/** What servers send for a folder, in order of preference. */
const INDEX_FILES = [
  ...['html', 'htm', 'php', 'xhtml', 'shtml', 'jsp', 'aspx', 'asp', 'cfm', 'cgi'].map(
    (extension) => `index.${extension}`,
  ),
  ...['aspx', 'asp', 'html', 'htm'].map((extension) => `default.${extension}`),
]
/** A page's link to itself gives such a path when it is read from the spelling with a slash. */
const REPEATED_NAME = /(\/[^/]+)\1\/?$/

/** A path with and without its last slash. The slash is preferred, except after a file's name. */
function bothWays(path: string): string[] {
  const bare = path.replace(/\/$/, '')
  if (bare === '') return ['/']
  return /\.[a-z]\w*$/i.test(bare) ? [bare, `${bare}/`] : [`${bare}/`, bare]
}

/** Whether a URL is the original's with its name once more, as `/setup/setup/` is `/setup/`. */
export function repeatsItsName({ pathname }: URL, original: URL): boolean {
  const shorter = pathname.replace(REPEATED_NAME, '$1')
  return shorter !== pathname && bothWays(shorter).includes(original.pathname)
}

/** The URLs that may serve the same page as this one, and would then be its id. The best is first. */
export function preferredSpellings({ origin, pathname, search, hash }: URL): string[] {
  const ways = bothWays(pathname)
  const paths = ways.slice(0, ways.indexOf(pathname))

  const folder = pathname.slice(0, pathname.lastIndexOf('/') + 1)
  const rank = INDEX_FILES.indexOf(pathname.slice(folder.length).toLowerCase())
  if (rank >= 0) {
    const files = INDEX_FILES.slice(0, rank + 1).map((name) => folder + name)
    // With a query it is an application, which has one entry point and very many pages.
    paths.push(...bothWays(folder), ...(search ? [] : files.filter((path) => path !== pathname)))
  }
  const shorter = pathname.replace(REPEATED_NAME, '$1')
  if (shorter !== pathname) paths.unshift(...bothWays(shorter))
  return [...new Set(paths)].map((path) => origin + path + search + hash)
}
