import dns from 'node:dns'
import { isIP, type LookupFunction } from 'node:net'
import { PermanentError } from '../errors.ts'

/** Thrown instead of connecting to a private address that a page or a feed pointed at. */
export class PrivateAddressError extends PermanentError {}

async function refuseIfPrivate(hostname: string, addresses: string[]): Promise<void> {
  const { default: ipaddr } = await import('ipaddr.js')
  const refused = addresses.find((address) => ipaddr.process(address).range() !== 'unicast')
  if (refused === undefined) return
  const subject = refused === hostname ? hostname : `${hostname} (${refused})`
  throw new PrivateAddressError(
    `${subject} is a private address; set allowPrivateAddresses to follow links there`,
  )
}

function resolve(hostname: string, options: dns.LookupOptions): Promise<dns.LookupAddress[]> {
  return new Promise((done, fail) => {
    dns.lookup(hostname, { ...options, all: true }, (error, found) =>
      error ? fail(error) : done(found),
    )
  })
}

/** Covers what `lookupPublic` never sees: literal addresses, and names that a proxy resolves. */
export async function assertPublic(url: URL): Promise<void> {
  const hostname = url.hostname.replace(/^\[|\]$/g, '')
  if (isIP(hostname)) return refuseIfPrivate(hostname, [hostname])
  // Behind a proxy, outside names often do not resolve here.
  const found = await resolve(hostname, {}).catch(() => [])
  return refuseIfPrivate(
    hostname,
    found.map(({ address }) => address),
  )
}

/** Checks the very addresses that a socket will use, so a name cannot change its answer between. */
export const lookupPublic: LookupFunction = (hostname, options, callback) => {
  const checked = async () => {
    const found = await resolve(hostname, options)
    await refuseIfPrivate(
      hostname,
      found.map(({ address }) => address),
    )
    return found
  }
  checked().then(
    (found) => {
      if (options.all) callback(null, found)
      else callback(null, found[0]?.address ?? '', found[0]?.family)
    },
    (error) => callback(error, ''),
  )
}
