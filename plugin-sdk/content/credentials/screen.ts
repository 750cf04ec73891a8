import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { PluginContext } from '../../context.ts'
import type { Reply } from '../../http/exchange.ts'
import type { Outcome } from '../../item.ts'
import { kindByContent, kindOfBlob } from './contents.ts'
import { MAX_FORMAT_BYTES } from './formats.ts'
import { kindByName } from './names.ts'

/** A shorter value could be in any file by chance. */
const SHORTEST_SECRET = 12

/** What a credential or one of trawld's files is, such as `a private key`. Nothing for any other file. */
export function credentialKind(name: string, bytes: Buffer): string | undefined {
  return kindByName(name) ?? kindByContent(name, bytes)
}

/** The outcome for an item that must not be in any output. */
export function skipSensitive(reason: string, version?: string): Outcome {
  return { status: 'skipped', reason, version, sensitive: true }
}

function readSmallFile(path: string): Buffer[] {
  try {
    const stats = statSync(path)
    return stats.isFile() && stats.size <= MAX_FORMAT_BYTES ? [readFileSync(path)] : []
  } catch {
    return []
  }
}

/** Keeps credentials and trawld's own files out of a crawl. Each method gives the reason, if there is one. */
export class CredentialScreen {
  readonly #apiToken?: string
  readonly #configuration: Buffer[]

  /** `isNamed` says whether the job asks for a path by its name, which lets it through. */
  constructor(
    { dataDir, configFiles = [] }: Partial<PluginContext>,
    private readonly isNamed: (path: string) => boolean,
  ) {
    const isLong = ({ length }: string | Buffer) => length >= SHORTEST_SECRET
    const token = dataDir ? readSmallFile(join(dataDir, 'token')).join('').trim() : ''
    if (isLong(token)) this.#apiToken = token
    this.#configuration = configFiles.flatMap(readSmallFile).filter(isLong)
  }

  /** Judges a path before its file is read. */
  byName(path: string): string | undefined {
    return this.asKind(path, kindByName(path))
  }

  /** Judges a file's content. */
  byContent(path: string, bytes: Buffer): string | undefined {
    return this.asKind(path, this.#kindOf(path, bytes))
  }

  /** Judges the content of a large file, without holding it in memory. */
  async byBlob(path: string, blob: Blob): Promise<string | undefined> {
    return this.asKind(path, await kindOfBlob(path, blob, this.#apiToken))
  }

  /** Judges a download. Not for an HTML page, which may be named after the file that it is about. */
  byReply({ url, body }: Reply): string | undefined {
    return this.asKind(url.href, kindByName(url.pathname) ?? this.#kindOf(url.pathname, body))
  }

  /** Judges a file whose kind the repository has found out for itself. */
  asKind(path: string, kind: string | undefined): string | undefined {
    return kind && !this.isNamed(path) ? `it is ${kind}, and no \`include\` names it` : undefined
  }

  #kindOf(name: string, bytes: Buffer): string | undefined {
    const isCopy = this.#configuration.some((it) => it.length === bytes.length && it.equals(bytes))
    if (isCopy) return "a copy of a file of trawld's configuration"
    return kindByContent(name, bytes, this.#apiToken)
  }
}
