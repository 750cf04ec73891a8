import {
  AndFilter,
  type Client,
  EqualityFilter,
  type Filter,
  FilterParser,
  OrFilter,
  type SearchOptions,
} from 'ldapts'
import { Entry, SID_ATTRIBUTES } from './entry.ts'

/** In `supportedCapabilities`. */
const ACTIVE_DIRECTORY = '1.2.840.113556.1.4.800'
/** Within the 500 entries that OpenLDAP gives by default. */
const PAGE_SIZE = 200

/** The value is sent as a value, so nothing in it can be read as part of a filter. */
export const equal = (attribute: string, value: string) => new EqualityFilter({ attribute, value })

/** A signed-in connection. */
export class Directory {
  base = ''
  isActiveDirectory = false

  constructor(private readonly client: Client) {}

  /** Learns what kind of server it is, and where its entries are. */
  async describe(base: string | undefined): Promise<void> {
    const root = await this.read('', [
      'supportedCapabilities',
      'defaultNamingContext',
      'namingContexts',
    ])
    this.isActiveDirectory =
      root?.texts('supportedCapabilities').includes(ACTIVE_DIRECTORY) ?? false
    const [first, second] = root?.texts('namingContexts') ?? []
    const onlyContext = second ? undefined : first
    this.base = base ?? root?.text('defaultNamingContext') ?? onlyContext ?? ''
    if (!this.base) throw new Error('the server does not name a single base; give `base`')
  }

  async read(dn: string, attributes: string[]): Promise<Entry | undefined> {
    return (await this.#search(dn, { scope: 'base', attributes }))[0]
  }

  async findAny(filter: string, attributes: string[]): Promise<Entry | undefined> {
    return (await this.#search(this.base, { filter, attributes, sizeLimit: 1 }))[0]
  }

  /** It throws if the server cuts the list short, since a missing group could be a denied one. */
  findAll(filter: Filter, attributes: string[]): Promise<Entry[]> {
    return this.#search(this.base, { filter, attributes, paged: { pageSize: PAGE_SIZE } })
  }

  /** The one entry that has `name` in any of `keys`, and matches all of `conditions`. */
  async findUser(name: string, keys: string[], conditions: string[], attributes: string[]) {
    const named = new OrFilter({ filters: keys.map((key) => equal(key, name)) })
    const filters = [named, ...conditions.map((text) => FilterParser.parseString(text))]
    const [user, another] = await this.findAll(new AndFilter({ filters }), attributes)
    if (another)
      throw new Error(`several users are named ${name}; narrow \`base\` or \`userFilter\``)
    return user
  }

  async #search(base: string, options: SearchOptions): Promise<Entry[]> {
    const request = { ...options, explicitBufferAttributes: SID_ATTRIBUTES }
    const { searchEntries } = await this.client.search(base, request)
    return searchEntries.map((entry) => new Entry(entry))
  }
}
