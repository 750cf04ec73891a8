import { randomUUID } from 'node:crypto'
import { type Change, type Log, StopRun } from 'trawld/sdk'
import { acceptedJson, type NodePool, type NodeReply, type NodeRequest } from 'trawld/sdk/http'
import {
  aclMapping,
  type FieldMapping,
  hasSearchFields,
  mappings,
  searchMapping,
  vectorMappings,
} from './mapping.ts'

export interface IndexState {
  uuid: string
  /** Changes when a snapshot is restored over the index, which keeps its `uuid`. */
  history?: string
  /** The mappings of the fields that were asked for, where the index has them. */
  properties: Record<string, FieldMapping>
  /** What the index keeps of each record. */
  source?: { enabled?: boolean; includes?: string[]; excludes?: string[] }
  hasKnn: boolean
}

interface Description {
  aliases?: object
  settings?: { index?: { uuid?: string; knn?: unknown; history?: { uuid?: string } } }
  mappings?: {
    _meta?: { trawld_uuid?: string }
    _source?: IndexState['source']
    properties?: IndexState['properties']
  }
}

const UNSUPPORTED_MAPPING = /No handler for type|mapper type .* does not exist|index\.knn/

const WANTED = [
  // Every index has this, so none is left out of the reply.
  '*.aliases',
  '*.settings.index.uuid',
  '*.settings.index.history.uuid',
  '*.mappings._meta.trawld_uuid',
  '*.mappings.properties.job',
  '*.mappings.properties.acl',
  '*.mappings.properties.vector',
  '*.mappings.properties.trawld',
].join(',')

const WANTED_FOR_SEARCH = '*.aliases,*.settings.index.uuid,*.settings.index.knn,*.mappings'

/** Finds the index, and makes it or adds to its mapping where needed. */
export class SearchIndex {
  readonly path: string
  #refusesSearchFields = false

  constructor(
    private readonly nodes: NodePool,
    private readonly name: string,
    private readonly log: Log,
  ) {
    this.path = `/${encodeURIComponent(name)}`
  }

  async check(signal: AbortSignal): Promise<void> {
    this.#requireOneCluster(await this.nodes.requestAll(this.#lookUp(signal)))
  }

  /** Creates the index if it is absent, and names this incarnation of it. */
  async identity(signal: AbortSignal): Promise<string> {
    const { uuid, history } = await this.#open(signal)
    this.#requireOneCluster(await this.nodes.survey(this.#lookUp(signal)))
    return history ? `${uuid}/${history}` : uuid
  }

  async find(signal: AbortSignal): Promise<IndexState | undefined> {
    return this.#stateIn(await this.nodes.request(this.#lookUp(signal)))
  }

  /** As `find`, with the whole mapping. */
  async describe(signal: AbortSignal): Promise<IndexState | undefined> {
    return this.#stateIn(await this.nodes.request(this.#lookUp(signal, WANTED_FOR_SEARCH)))
  }

  /** Unlike a search, this sees a write at once. */
  async holds(key: string, signal: AbortSignal): Promise<boolean> {
    const path = `${this.path}/_doc/${encodeURIComponent(key)}?_source=false`
    const reply = await this.nodes.request({ method: 'GET', path, signal })
    if (reply.status === 404) return false
    // A user who may only write cannot tell, and must still be able to run.
    if (reply.status === 403) return true
    acceptedJson(reply)
    return true
  }

  /** Separate servers would each get only some of the changes. */
  #requireOneCluster(replies: NodeReply[]): void {
    const uuids = new Set(replies.map((reply) => this.#stateIn(reply)?.uuid))
    if (uuids.size > 1) throw new Error('`urls` must be the nodes of one cluster, and are not')
  }

  async #open(signal: AbortSignal): Promise<IndexState> {
    const found = await this.find(signal)
    if (found) return found
    await this.#create(signal)
    const created = await this.find(signal)
    if (!created) throw new Error(`the index ${this.name} was created, and is not there`)
    return created
  }

  /** Asked before each write, since the server would remake a dropped index with no mapping. */
  async prepareFor(
    changes: Change[],
    wantsSearchFields: boolean,
    signal: AbortSignal,
  ): Promise<{ takesSearchFields: boolean }> {
    const { properties } = await this.#open(signal)
    const upserts = changes.filter((change) => change.op === 'upsert')
    if (!properties.acl && upserts.some(({ acl }) => acl)) {
      acceptedJson(await this.#map({ acl: aclMapping }, signal))
    }
    const size = upserts.find(({ vector }) => vector?.length)?.vector?.length
    if (!properties.vector && size) await this.#mapVector(size, signal)
    if (!wantsSearchFields || upserts.length === 0) return { takesSearchFields: false }
    if (properties.trawld) return { takesSearchFields: hasSearchFields(properties) }
    return { takesSearchFields: await this.#mapSearchFields(signal) }
  }

  /** A user who may not change the mapping, or an index at its limit of fields, can still write. */
  async #mapSearchFields(signal: AbortSignal): Promise<boolean> {
    if (this.#refusesSearchFields) return false
    const reply = await this.#map({ trawld: searchMapping }, signal)
    if (reply.status !== 400 && reply.status !== 403) {
      acceptedJson(reply)
      return true
    }
    this.#refusesSearchFields = true
    const reason = reply.json?.error?.reason ?? reply.status
    this.log.warn(
      `${this.name} refused the field \`trawld\`, so searches will find less: ${reason}`,
    )
    return false
  }

  #lookUp(signal: AbortSignal, wanted = WANTED): NodeRequest {
    return { method: 'GET', path: `${this.path}?filter_path=error,${wanted}`, signal }
  }

  #stateIn(reply: NodeReply): IndexState | undefined {
    if (reply.json?.error?.type === 'index_not_found_exception') return undefined
    const [[name, index] = [], ...others] = Object.entries<Description>(acceptedJson(reply))
    if (others.length > 0) {
      throw new StopRun(`${this.name} stands for several indexes, and deletions would miss some`)
    }
    if (!index?.settings && !index?.aliases) {
      throw new StopRun(`${reply.node} does not answer as OpenSearch does`)
    }
    // Elasticsearch Serverless hides the index's own. One made by hand there has only its address.
    const uuid =
      index.settings?.index?.uuid ?? index.mappings?._meta?.trawld_uuid ?? `${reply.node}/${name}`
    const history = index.settings?.index?.history?.uuid
    const { properties = {}, _source: source } = index.mappings ?? {}
    return { uuid, history, properties, source, hasKnn: index.settings?.index?.knn === 'true' }
  }

  async #create(signal: AbortSignal): Promise<void> {
    const _meta = { trawld_uuid: randomUUID() }
    const put = (settings: object) => {
      const body = JSON.stringify({ settings, mappings: { ...mappings, _meta } })
      return this.nodes.request({ method: 'PUT', path: this.path, body, signal })
    }
    // It cannot be turned on later, when the first vector arrives.
    let reply = await put({ 'index.knn': true })
    if (reply.status === 400 && reply.text.includes('[index.knn]')) reply = await put({})
    if (reply.json?.error?.type !== 'resource_already_exists_exception') acceptedJson(reply)
  }

  async #mapVector(size: number, signal: AbortSignal): Promise<void> {
    for (const { vector, warning } of vectorMappings(size)) {
      const reply = await this.#map({ vector }, signal)
      if (UNSUPPORTED_MAPPING.test(reply.text)) continue
      acceptedJson(reply)
      if (warning) this.log.warn(warning)
      return
    }
    throw new StopRun(`the index ${this.name} takes no mapping for vectors`)
  }

  #map(properties: object, signal: AbortSignal): Promise<NodeReply> {
    const body = JSON.stringify({ properties })
    return this.nodes.request({ method: 'PUT', path: `${this.path}/_mapping`, body, signal })
  }
}
