/** Where a crawl starts. */
export interface Address {
  host: string
  port: number
  share: string
  /** The folders from the share's top down to the crawl's. */
  folders: string[]
}

export const USUAL_PORT = 445

const ADDRESS = /^(smb:)?\/\/(\w[\w.-]*)(?::(\d{1,5}))?\/(.+?)\/?$/i

/**
 * Windows allows none of these characters in a name. In smbclient, they would end a quoted
 * argument or a command, or stand for other files.
 */
export function isPlainName(name: string): boolean {
  return name.isWellFormed() && !/^\.{0,2}$|["*/:<>?\\|]|[^ -\u{10ffff}]/u.test(name)
}

/** Reads `smb://host/share/folder`, or the same as Windows writes it. */
export function parseAddress(text: string): Address | undefined {
  const [, isUrl, host, port = USUAL_PORT, path] = ADDRESS.exec(text.replaceAll('\\', '/')) ?? []
  if (!host || !path || Number(port) > 65_535) return undefined
  const [share = '', ...folders] = path.split('/').map(isUrl ? decoded : String)
  // rpcclient takes a semicolon for the end of a command, even in quotes.
  if (![share, ...folders].every(isPlainName) || share.includes(';')) return undefined
  return { host, port: Number(port), share, folders }
}

function decoded(name: string): string {
  try {
    return decodeURIComponent(name)
  } catch {
    return name
  }
}

/** Whether an address is `folder` or lies below it. Windows ignores case. */
export function isWithin(address: Address, folder: Address): boolean {
  const namesOf = ({ host, share, folders }: Address) =>
    [host, share, ...folders].map((name) => name.toLowerCase())
  const names = namesOf(address)
  return namesOf(folder).every((name, at) => name === names[at])
}

/** The URL of a path from the share's top. */
export function urlOf({ host, port, share }: Address, path: string[]): string {
  const server = port === USUAL_PORT ? host : `${host}:${port}`
  return `smb://${server}/${[share, ...path].map(encodeURIComponent).join('/')}`
}
