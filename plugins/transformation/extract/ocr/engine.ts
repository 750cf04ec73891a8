import type { Worker } from 'node:worker_threads'
import { ocrFolders } from 'trawld/sdk/setup'
import { installed } from './installed.ts'

/** A line as Tesseract read it. Confidence is from 0 to 100. */
export interface Line {
  text: string
  confidence: number
  words: { text: string; confidence: number }[]
}

interface TesseractWorker {
  worker: Worker
  recognize(
    image: Buffer,
    options: object,
    output: object,
  ): Promise<{ data: { blocks: { paragraphs: { lines: Line[] }[] }[] | null } }>
}

interface Tesseract {
  createWorker(languages: string[], mode: number, options: object): Promise<TesseractWorker>
}

const LSTM_ONLY = 1

const settings = {
  // Finds columns and pictures. The library's default takes a page as one block of text.
  tessedit_pageseg_mode: '3',
  // Without it, a space follows each character of Chinese or Japanese.
  preserve_interword_spaces: '1',
  // Its remarks would fill the log. The path is in the engine's own file system.
  debug_file: '/dev/null',
}

/** The engine cannot decode an image. */
export class BadImage extends Error {}

/** Tesseract, in a thread of its own, so that the runner goes on with other documents. */
export class Engine {
  readonly #worker: Promise<TesseractWorker>

  constructor(readonly languages: string[]) {
    this.#worker = start(languages)
  }

  /** An image's paragraphs, after it is turned clockwise. After an error, close the engine. */
  async recognize(image: Buffer, quarterTurns: number, signal: AbortSignal): Promise<Line[][]> {
    const tesseract = await this.#worker
    signal.throwIfAborted()
    // The library either straightens a page that is a little askew, or turns it as it is told.
    const rotateRadians = (quarterTurns * Math.PI) / 2
    const options = { ...settings, rotateRadians, rotateAuto: quarterTurns === 0 }
    const { worker } = tesseract
    let fail: (error: unknown) => void = () => {}
    const abort = () => fail(signal.reason)
    try {
      // The library can neither cancel a job, nor tell when its thread dies.
      return await new Promise((resolve, reject) => {
        fail = reject
        worker.once('error', fail)
        signal.addEventListener('abort', abort)
        tesseract.recognize(image, options, { text: false, blocks: true }).then(
          ({ data }) => {
            const paragraphs = (data.blocks ?? []).flatMap((block) => block.paragraphs)
            resolve(paragraphs.map(({ lines }) => lines))
          },
          (message) => reject(errorOf(String(message))),
        )
      })
    } finally {
      worker.off('error', fail)
      signal.removeEventListener('abort', abort)
    }
  }

  async close(): Promise<void> {
    const tesseract = await this.#worker.catch(() => undefined)
    await tesseract?.worker.terminate()
  }
}

function errorOf(message: string): Error {
  return message.includes('read image') ? new BadImage() : new Error(`OCR failed: ${message}`)
}

function start(languages: string[]): Promise<TesseractWorker> {
  const { engine, data } = ocrFolders()
  return new Promise<TesseractWorker>((resolve, reject) => {
    const { createWorker } = installed<Tesseract>('tesseract.js')
    // With no `langPath` it would download the data, and with a cache, write to the working folder.
    // Only `errorHandler` hears of data that does not load.
    const options = { langPath: data, cacheMethod: 'none', errorHandler: reject }
    createWorker(languages, LSTM_ONLY, options).then(resolve, reject)
  }).catch((cause) => {
    const remedy = `remove ${engine} and ${data}, and run \`trawld setup ocr\``
    throw new Error(`OCR does not start; ${remedy}`, { cause })
  })
}
