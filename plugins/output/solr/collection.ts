import { type Change, PermanentError, StopRun } from 'trawld/sdk'
import { acceptedJson, type NodePool, type NodeReply } from 'trawld/sdk/http'
import { vectorField } from './commands.ts'
import { MARKER, type Marker, newMarker, type WriteCount } from './marker.ts'

const SEARCHABLE_WITHIN_MS = 1000
const SYSTEM_INFO = '/admin/info/system?wt=json'

/** A SolrCloud collection, or a core of a server that stands alone. */
export class Collection {
  constructor(
    private readonly nodes: NodePool,
    private readonly name: string,
    private readonly hardCommit: boolean,
    private readonly writes: WriteCount,
  ) {}

  async check(signal: AbortSignal): Promise<void> {
    const askAll = (path: string) => this.nodes.requestAll({ method: 'GET', path, signal })
    const replies = await askAll(this.#markerPath)
    const found = replies
      .filter(({ status }) => status !== 404)
      .map((reply) => this.#markerIn(reply))
    // A 404 may mean that the collection is yet to be made, or that this is not Solr.
    if (found.length === 0) for (const reply of await askAll(SYSTEM_INFO)) this.#accepted(reply)
    await this.#requireOneCluster(signal)
  }

  async generation(signal: AbortSignal): Promise<string> {
    await this.#requireOneCluster(signal)
    const reply = await this.#get(this.#markerPath, signal)
    const found = reply.status === 404 ? await this.#create(signal) : this.#markerIn(reply)
    if (found?.generation_s && (await this.writes.isWhole(found))) return found.generation_s

    const added = await this.#post(this.#updatePath, newMarker(found), signal)
    if (added.status !== 409) acceptedJson(added)
    const generation = this.#markerIn(await this.#get(this.#markerPath, signal))?.generation_s
    if (!generation) throw new Error(`${this.name} did not keep the document ${MARKER}`)
    return generation
  }

  /** Sends each batch of commands as one request, and counts them as one write. */
  async write(batches: string[][], signal: AbortSignal): Promise<void> {
    const reply = await this.#get(this.#markerPath, signal)
    const marker = reply.status === 404 ? undefined : this.#markerIn(reply)
    const last = batches.at(-1)
    for (const commands of batches) {
      const isCounted = marker && commands === last
      await this.#update(isCounted ? [...commands, this.writes.command] : commands, signal)
      if (isCounted) await this.writes.note(marker)
    }
  }

  /** Solr stops at the first bad document, so a 400 leaves the host to find which. */
  async #update(commands: string[], signal: AbortSignal): Promise<void> {
    const reply = await this.#post(this.#updatePath, `{${commands.join(',')}}`, signal)
    if (reply.status === 404) {
      await this.#create(signal)
      throw new Error(`${this.name} was gone, and has been created again`)
    }
    const { responseHeader } = acceptedJson(reply, { sentContent: true })
    // A tolerant update chain answers 200, and lists what it dropped.
    const [dropped] = responseHeader?.errors ?? []
    if (dropped) throw new PermanentError(dropped.message)
  }

  /** Asked before each write, since Solr would guess another type for a field that it lacks. */
  async addVectorFields(changes: Change[], signal: AbortSignal): Promise<void> {
    const sizes = changes.map((change) => (change.op === 'upsert' && change.vector?.length) || 0)
    for (const size of new Set(sizes.filter(Boolean))) {
      const name = vectorField(size)
      const exists = async () =>
        (await this.#get(`/${this.name}/schema/fields/${name}`, signal)).status === 200
      if (await exists()) continue
      const type = { class: 'solr.DenseVectorField', similarityFunction: 'cosine' }
      const body = JSON.stringify({
        'add-field-type': { name, ...type, vectorDimension: size },
        'add-field': { name, type: name, indexed: true, stored: true },
      })
      const reply = await this.#post(`/${this.name}/schema`, body, signal)
      if (reply.status === 200 || (await exists())) continue
      if (reply.status === 403) {
        const rights = 'the rights schema-read and schema-edit'
        throw new StopRun(`${reply.node} answered 403: the field ${name} takes ${rights}`)
      }
      // Another runner may be adding it, and the core reloading.
      if (reply.text.includes('already exists')) throw new Error(`${name} is still being added`)
      acceptedJson(reply)
    }
  }

  /** Separate servers would each get only some of the changes. */
  async #requireOneCluster(signal: AbortSignal): Promise<void> {
    const replies = await this.nodes.survey({ method: 'GET', path: SYSTEM_INFO, signal })
    if (replies.some(({ json }) => json?.mode === 'std')) {
      throw new StopRun('several `urls` must be the nodes of one SolrCloud cluster')
    }
  }

  get #markerPath(): string {
    return `/${this.name}/get?id=${MARKER}&wt=json`
  }

  get #updatePath(): string {
    const commit = this.hardCommit ? '&commit=true&openSearcher=false' : ''
    return `/${this.name}/update?wt=json&commitWithin=${SEARCHABLE_WITHIN_MS}${commit}`
  }

  async #create(signal: AbortSignal): Promise<undefined> {
    const { mode } = this.#accepted(await this.#get(SYSTEM_INFO, signal))
    const creation =
      mode === 'solrcloud'
        ? '/admin/collections?action=CREATE&numShards=1'
        : '/admin/cores?action=CREATE&configSet=_default'
    const reply = await this.#get(`${creation}&name=${this.name}&wt=json`, signal)
    if (reply.status === 200) return
    const reason = `cannot create ${this.name}: ${reply.json?.error?.msg ?? reply.status}`
    if (/already/i.test(reason)) throw new Error(reason)
    if (mode !== 'solrcloud' && reason.includes('Could not load configuration')) {
      // Solr remembers the failure, and would answer 500 for this name from now on, not 404.
      await this.#get(`/admin/cores?action=UNLOAD&core=${this.name}&wt=json`, signal)
    }
    throw new StopRun(`${reason}. ${this.#howToCreate}`)
  }

  /** To a user with few rights, Solr may answer 403 for a collection that is absent. */
  #accepted(reply: NodeReply): NodeReply['json'] {
    if (reply.status !== 403) return acceptedJson(reply)
    const reason = `the user may not read ${this.name}, or it is absent and they may not create it`
    throw new StopRun(`${reply.node} answered 403: ${reason}. ${this.#howToCreate}`)
  }

  #markerIn(reply: NodeReply): Marker | undefined {
    return this.#accepted(reply).doc ?? undefined
  }

  get #howToCreate(): string {
    return `Create it with: bin/solr create -c ${this.name}`
  }

  #get(path: string, signal: AbortSignal): Promise<NodeReply> {
    return this.nodes.request({ method: 'GET', path, signal }, { followUp: true })
  }

  #post(path: string, body: string, signal: AbortSignal): Promise<NodeReply> {
    return this.nodes.request({ method: 'POST', path, body, signal })
  }
}
