import { createHash } from 'node:crypto'
import type { Awaitable, TransformCall } from 'trawld/sdk'
import { installedOcrLanguages, ocrVersions } from 'trawld/sdk/setup'
import type { PageCache } from './cache.ts'
import { Engine } from './engine.ts'
import { type PageText, pageTextOf } from './page-text.ts'

/** A page in a format that Tesseract decodes. */
export interface PageImage {
  bytes: Buffer
  pixels: number
}

/** A file whose pages are to be read. */
export interface Scan {
  bytes: Buffer
  /** Indexes, from 0. */
  pages: number[]
  /** Called only for a page that is not cached, and for one page at a time. Nothing if it is too large. */
  imageOf(page: number): Awaitable<PageImage | undefined>
}

/** Raise it when the same page would now give other text, so that cached pages are read again. */
const REVISION = 1
/** WebAssembly memory never shrinks, so the engine is replaced after a larger image. */
const LARGE_PIXELS = 16_000_000
const IDLE_MS = 30_000
/** Upright, then upside down, then on either side. */
const QUARTER_TURNS = [0, 2, 1, 3]

/** One runner's OCR. It reads one file at a time, which bounds its memory. */
export class Ocr {
  readonly #waiting = new Set<TransformCall>()
  #lastTurn: Promise<unknown> = Promise.resolve()
  #cache?: PageCache
  #engine?: Engine
  #idle?: NodeJS.Timeout

  constructor(
    private readonly dataDir: string,
    private readonly wanted?: string[],
  ) {}

  /** The command that must be run first, if any. It looks each time, since a run may outlast a setup. */
  missingSetup(): string | undefined {
    const installed = installedOcrLanguages()
    const missing = this.wanted?.filter((language) => !installed.includes(language)) ?? []
    if (missing.length > 0) return `trawld setup ocr --languages ${missing.join(',')}`
    return installed.length > 0 ? undefined : 'trawld setup ocr'
  }

  /** Names the engine and the languages that pages are read with, if they can be. */
  capabilities(): string | undefined {
    if (this.missingSetup()) return undefined
    return JSON.stringify([REVISION, ocrVersions, this.#languages()])
  }

  /** While `work` waits, each page that is read, of any file, starts the call's time limit afresh. */
  async keepAlive<T>(call: TransformCall, work: Promise<T>): Promise<T> {
    const isOutermost = !this.#waiting.has(call)
    this.#waiting.add(call)
    try {
      return await work
    } finally {
      if (isOutermost) this.#waiting.delete(call)
    }
  }

  /** The text of each of the scan's `pages`, by index. */
  read(scan: Scan, call: TransformCall): Promise<Map<number, PageText>> {
    const turn = this.#lastTurn.then(async () => {
      clearTimeout(this.#idle)
      try {
        return await this.#readPages(scan, call.signal)
      } finally {
        this.#idle = setTimeout(() => this.#stopEngine(), IDLE_MS).unref()
      }
    })
    this.#lastTurn = Promise.allSettled([turn]).then(() => undefined)
    return this.keepAlive(call, turn)
  }

  async close(): Promise<void> {
    clearTimeout(this.#idle)
    this.#cache?.close()
    await this.#stopEngine()
  }

  #languages(): string[] {
    return this.wanted ?? installedOcrLanguages()
  }

  async #readPages(scan: Scan, signal: AbortSignal): Promise<Map<number, PageText>> {
    this.#cache ??= new (await import('./cache.ts')).PageCache(this.dataDir)
    const languages = this.#languages()
    const digest = createHash('sha256')
      .update(this.capabilities() ?? '')
      .update(scan.bytes)
      .digest('base64url')
    const texts = new Map<number, PageText>()
    for (const page of scan.pages) {
      signal.throwIfAborted()
      const key = `${digest}/${page}`
      let text = await this.#cache.find(key, signal)
      if (!text) {
        const image = await scan.imageOf(page)
        text = image && (await this.#recognize(image, languages, signal))
        if (text) await this.#cache.store(key, text, signal)
      }
      texts.set(page, text ?? { paragraphs: [], tooLarge: true })
    }
    return texts
  }

  async #recognize(image: PageImage, languages: string[], signal: AbortSignal): Promise<PageText> {
    if (this.#engine?.languages.join() !== languages.join()) await this.#stopEngine()
    this.#engine ??= new Engine(languages)
    const engine = this.#engine
    let needsReplacing = image.pixels > LARGE_PIXELS
    try {
      for (const turns of QUARTER_TURNS) {
        const text = pageTextOf(await engine.recognize(image.bytes, turns, signal))
        for (const call of this.#waiting) call.heartbeat?.()
        const isBlank = turns === 0 && !text.illegible
        if (text.paragraphs.length > 0 || isBlank) return text
      }
      return { paragraphs: [], illegible: true }
    } catch (error) {
      needsReplacing = true
      throw error
    } finally {
      if (needsReplacing) await this.#stopEngine()
    }
  }

  async #stopEngine(): Promise<void> {
    const engine = this.#engine
    this.#engine = undefined
    await engine?.close()
  }
}
