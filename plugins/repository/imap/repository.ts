import type { ImapFlow } from 'imapflow'
import type { Item, Outcome, PluginContext, QueueCall, Repository } from 'trawld/sdk'
import { tooLargeReason } from 'trawld/sdk/content'
import { batchesOf } from 'trawld/sdk/output'
import { createConnect, reasonOf } from './connect.ts'
import { examine, Folders, listUids } from './folders.ts'
import { idOf, parseId } from './ids.ts'
import { fetchMessages, type Message } from './messages.ts'
import type { Options } from './options.ts'
import { Session } from './session.ts'
import { watchAccount } from './watch.ts'

const IDS_AT_ONCE = 1000
const NOT_AN_ID = 'an id is a folder, a slash and perhaps a UID, as in INBOX/17'

/** A folder that has been opened, or the reason why it is not taken. */
type Opened = { validity: string; exclusion?: undefined } | { exclusion: string }

/** Messages of one folder that wait for the connection, and are then fetched together. */
interface Batch {
  /** By UID, the version that the outputs hold. */
  held: Map<number, string | undefined>
  fetched: Promise<{ opened: Opened; messages?: Map<number, Message> }>
}

export function createImap(options: Options, context: PluginContext): Repository {
  const { host, user, maxSize } = options
  const connect = createConnect(options, context)
  const session = new Session(connect)
  const folders = new Folders(options)
  const acl = options.acl ? [{ allow: options.readers ?? [user] }] : undefined
  const waiting = new Map<string, Batch>()

  async function open(client: ImapFlow, folder: string): Promise<Opened> {
    let exclusion = await folders.exclusionOf(client, folder)
    if (exclusion) return { exclusion }
    try {
      return { validity: await examine(client, folder) }
    } catch (error) {
      if (client.usable) exclusion = await folders.exclusionOf(client, folder, true)
      if (exclusion) return { exclusion }
      throw new Error(`cannot read the folder ${folder}: ${reasonOf(error as Error)}`)
    }
  }

  function startBatch(folder: string, signal: AbortSignal): Batch {
    const held: Batch['held'] = new Map()
    function stopAdding() {
      if (waiting.get(folder)?.held === held) waiting.delete(folder)
    }
    const fetched = session.use(signal, async (client) => {
      const opened = await open(client, folder)
      stopAdding()
      if (opened.exclusion !== undefined) return { opened }
      const wants = (uid: number, size: number) =>
        size <= maxSize && held.get(uid) !== opened.validity
      return { opened, messages: await fetchMessages(client, [...held.keys()], wants) }
    })
    return { held, fetched: fetched.finally(stopAdding) }
  }

  /** A second try goes alone, so that a damaged message fails no other. */
  function fetchInBatch(
    folder: string,
    uid: number,
    { attempt, version }: Item,
    signal: AbortSignal,
  ) {
    const isShared = attempt === 1
    const batch = (isShared && waiting.get(folder)) || startBatch(folder, signal)
    if (isShared) waiting.set(folder, batch)
    batch.held.set(uid, version)
    return batch.fetched
  }

  /** As in RFC 5092. */
  function urlOf(folder: string, validity: string, uid: number): string {
    const server = host.includes(':') ? `[${host}]` : host
    const path = folder.split('/').map(encodeURIComponent).join('/')
    return `imap://${server}/${path};UIDVALIDITY=${validity}/;UID=${uid}`
  }

  function outcomeOf(folder: string, version: string, uid: number, message: Message): Outcome {
    if (!message.source) {
      const reason = tooLargeReason('message', message.size, maxSize)
      return { status: 'skipped', reason, version }
    }
    const document = {
      url: urlOf(folder, version, uid),
      body: message.source,
      mimeType: 'message/rfc822',
      modified: message.received instanceof Date ? message.received : undefined,
      fields: { folder },
      acl,
    }
    return { status: 'ok', version, document }
  }

  async function readMessage(
    folder: string,
    uid: number,
    item: Item,
    signal: AbortSignal,
  ): Promise<Outcome> {
    const { opened, messages } = await fetchInBatch(folder, uid, item, signal)
    if (opened.exclusion !== undefined) return { status: 'gone', reason: opened.exclusion }
    const message = messages?.get(uid)
    if (!message) return { status: 'gone' }
    if (item.version === opened.validity) return { status: 'unchanged' }
    return outcomeOf(folder, opened.validity, uid, message)
  }

  async function readFolder(folder: string, { queue, signal }: QueueCall): Promise<Outcome> {
    const { opened, uids } = await session.use(signal, async (client) => {
      const opened = await open(client, folder)
      return { opened, uids: opened.exclusion ? [] : await listUids(client) }
    })
    if (opened.exclusion !== undefined) return { status: 'gone', reason: opened.exclusion }
    // A UID names the same bytes for as long as the folder's UIDVALIDITY lasts.
    const toItem = (uid: number) => ({ id: idOf(folder, uid), version: opened.validity })
    for (const batch of batchesOf(uids, IDS_AT_ONCE, () => 1)) {
      await queue.enqueue(batch.map(toItem))
    }
    return { status: 'container' }
  }

  return {
    check: ({ signal }) =>
      session.use(signal, async (client) => {
        const paths = await folders.list(client)
        if (paths.length === 0) throw new Error('`include` and `exclude` leave no folder')
        for (const path of paths) {
          await open(client, path).catch(({ message }) => {
            throw new Error(`${message}; give ${user} the right to read it, or \`exclude\` it`)
          })
        }
      }),

    async seed({ queue, signal }) {
      const paths = await session.use(signal, (client) => folders.list(client))
      await queue.enqueue(paths.map((path) => idOf(path)))
    },

    async process(item, call) {
      const { folder, uid } = parseId(item.id) ?? {}
      if (!folder) return { status: 'gone', reason: NOT_AN_ID }
      if (!uid) return readFolder(folder, call)
      item.declareAcl(acl)
      return readMessage(folder, uid, item, call.signal)
    },

    async explain(id, { signal }) {
      const { folder } = parseId(id) ?? {}
      if (!folder) return { reason: NOT_AN_ID }
      const reason = await session.use(signal, (client) => folders.exclusionOf(client, folder))
      return { id, reason }
    },

    watch: ({ signal }) => watchAccount(connect, folders, options.pollInterval, signal),

    close: () => session.close(),
  }
}
