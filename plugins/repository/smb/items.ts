import { hash } from 'node:crypto'
import { readFileSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { AclLevel, ItemSpec, Json, Outcome, PluginContext, TakenItem } from 'trawld/sdk'
import { CredentialScreen, createNameTest, skipSensitive, tooLargeReason } from 'trawld/sdk/content'
import { urlOf } from './address.ts'
import {
  type Entry,
  getCommand,
  isAbsent,
  isDenied,
  listCommand,
  parseFolder,
  parseListing,
  statCommand,
} from './listing.ts'
import type { Options } from './options.ts'
import { SHUT } from './rules.ts'
import { type Place, placeOf, ROOT, type Share } from './share.ts'

/** What to ask the server for an item, and how to read the answers. */
export interface Task {
  commands: string[]
  finish(answers: string[]): Promise<Outcome>
}

/** Where smbclient puts a file: in its working folder, under a number. */
export interface Download {
  folder: string
  number: number
}

const LINKS_IN_CALL = 1000
/** Times are shown in whole seconds, so a file this new could change again and look the same. */
const RECENT_MS = 3000

const done = (outcome: Outcome): Task => ({ commands: [], finish: async () => outcome })

function versionOf({ size, modified }: Entry, acl: AclLevel[]): string {
  return `${size}:${modified}:${hash('sha256', JSON.stringify(acl), 'base64url').slice(0, 22)}`
}

/** Decides what becomes of each file and folder. */
export class Items {
  readonly screen: CredentialScreen

  constructor(
    private readonly share: Share,
    private readonly options: Options,
    context: PluginContext,
  ) {
    this.screen = new CredentialScreen(context, createNameTest(options))
  }

  async plan(item: TakenItem, download: Download, signal: AbortSignal): Promise<Task> {
    const { id } = item
    const reason = this.share.exclusionOf(id)
    if (reason) return done({ status: 'gone', reason })
    const carried: Place | undefined = item.refreshed ? undefined : item.data
    const place = carried?.above ? carried : await this.share.locate(id, signal)
    if (!place && id === ROOT) throw this.share.rootError()
    if (!place) return done({ status: 'gone' })
    if (place.isLink) {
      const warning =
        'junctions and DFS links are not followed; give their targets jobs of their own'
      return done({ status: 'skipped', reason: 'it is a link', warning })
    }

    const path = this.share.pathOf(id)
    if (id.endsWith('/')) {
      return {
        commands: [listCommand(path)],
        finish: ([answer = '']) => this.#folderOutcome(item, place, answer, signal),
      }
    }
    if (this.options.acl) item.declareAcl(place.acl)
    const byName = this.screen.byName(id)
    if (byName) return done(skipSensitive(byName))
    const tooLarge = this.#skipIfTooLarge(place.size ?? 0)
    if (tooLarge) return done(tooLarge)
    // The file is listed again as it is fetched, since new content may have come with new permissions.
    return {
      commands: [statCommand(path), getCommand(path, download.number)],
      finish: async (answers) => {
        const copy = join(download.folder, String(download.number))
        try {
          return await this.#fileOutcome(id, place, answers, copy, signal)
        } finally {
          rmSync(copy, { force: true })
        }
      },
    }
  }

  #skipIfTooLarge(size: number): Outcome | undefined {
    const { maxSize } = this.options
    if (size <= maxSize) return undefined
    return { status: 'skipped', reason: tooLargeReason('file', size, maxSize) }
  }

  async #folderOutcome(item: TakenItem, { above }: Place, answer: string, signal: AbortSignal) {
    const { entries, status } = parseFolder(answer)
    if (status) return this.#unlistedOutcome(item.id, status)

    const permissions = await this.share.permissions(signal)
    const levelsOf = await permissions.judge(entries, above, signal)
    const prefix = item.id === ROOT ? '' : item.id
    let links: ItemSpec[] = []
    for (const entry of entries) {
      const id = prefix + entry.name + (entry.isFolder ? '/' : '')
      if (this.share.exclusionOf(id)) continue
      const data = placeOf(entry, above, levelsOf) as unknown as Json
      links.push({
        id,
        data,
        version: entry.isFolder ? undefined : versionOf(entry, levelsOf(entry)),
      })
      if (links.length < LINKS_IN_CALL) continue
      await item.enqueue(links)
      links = []
    }
    return { status: 'container' as const, links }
  }

  #unlistedOutcome(id: string, status: string): Outcome {
    if (id === ROOT) throw this.share.rootError(status)
    if (isAbsent(status)) return { status: 'gone' }
    if (!isDenied(status) || !this.options.acl) throw new Error(`cannot list it: ${status}`)
    // A failure would keep the files below it, with permissions that can no longer be checked.
    const warning =
      'the account may not list it, so nothing in it is indexed; give it Read, or `exclude` it'
    return { status: 'container', warning }
  }

  async #fileOutcome(
    id: string,
    { above }: Place,
    [shown = '', getError = '']: string[],
    copy: string,
    signal: AbortSignal,
  ): Promise<Outcome> {
    const path = this.share.pathOf(id)
    const { entries, status } = parseListing(shown)
    const [entry] = entries
    const failed = (reason: string, acl: AclLevel[]): Outcome => ({
      status: 'failed',
      reason,
      ...(this.options.acl && { acl }),
    })
    if (isDenied(status)) return failed('the account may not see it', SHUT)
    if (status && !isAbsent(status)) throw new Error(`cannot find it: ${status}`)
    if (!entry || entry.name !== path.at(-1) || entry.isFolder) return { status: 'gone' }
    if (this.options.acl && !entry.descriptor) {
      return failed('its permissions cannot be read; give the account Read', SHUT)
    }

    const permissions = await this.share.permissions(signal)
    const acl = (await permissions.judge(entries, above, signal))(entry)
    if (getError) {
      const reason = /NT_STATUS_\w+/.exec(getError)?.[0] ?? getError
      return failed(`cannot read it: ${reason}`, acl)
    }
    const tooLarge = this.#skipIfTooLarge(entry.size)
    if (tooLarge) return tooLarge
    if (statSync(copy).size !== entry.size) {
      return failed('it changed while it was being read, or the download broke off', acl)
    }

    const isRecent = Math.abs(Date.now() - entry.modified) < RECENT_MS
    const version = versionOf(entry, acl) + (isRecent ? ':recent' : '')
    const body = readFileSync(copy)
    const byContent = this.screen.byContent(id, body)
    if (byContent) return skipSensitive(byContent, version)
    const document = {
      url: urlOf(this.share.address, path),
      body,
      modified: new Date(entry.modified),
      ...(this.options.acl && { acl }),
    }
    return { status: 'ok', version, document }
  }
}
