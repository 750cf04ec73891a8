import { randomUUID } from 'node:crypto'
import { type Change, type Log, StopRun } from 'trawld/sdk'
import { acceptedJson, type NodePool, type NodeReply, type NodeRequest } from 'trawld/sdk/http'
import { aclMapping, mappings, vectorMappings } from './mapping.ts'

interface IndexState {
  uuid: string
  /** Changes when a snapshot is restored over the index, which keeps its `uuid`. */
  history?: string
  /** The mappings of `job`, `acl` and `vector`, where the index has them. */
  properties: Record<string, Record<string, unknown>>
}

interface Description {
  aliases?: object
  settings?: { index?: { uuid?: string; history?: { uuid?: string } } }
  mappings?: { _meta?: { trawld_uuid?: string }; properties?: IndexState['properties'] }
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
].join(',')

/** Finds the index, and makes it or adds to its mapping where needed. */
export class SearchIndex {
  readonly path: string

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
  async prepareFor(changes: Change[], signal: AbortSignal): Promise<void> {
    const { properties } = await this.#open(signal)
    const upserts = changes.filter((change) => change.op === 'upsert')
    if (!properties.acl && upserts.some(({ acl }) => acl)) {
      acceptedJson(await this.#map({ acl: aclMapping }, signal))
    }
    const size = upserts.find(({ vector }) => vector?.length)?.vector?.length
    if (!properties.vector && size) await this.#mapVector(size, signal)
  }

  #lookUp(signal: AbortSignal): NodeRequest {
    return { method: 'GET', path: `${this.path}?filter_path=error,${WANTED}`, signal }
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
    return { uuid, history, properties: index.mappings?.properties ?? {} }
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
