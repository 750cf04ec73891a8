import { readFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { PDFiumModule } from '@hyzyla/pdfium'
import type { LoadedPage } from '../ocr/pdf-page.ts'
import type { NamedBytes } from '../reader.ts'
import { Bindings, SCRATCH_SIZE, type WasmModule } from './pdf/bindings.ts'
import { readContent } from './pdf/content.ts'
import type { Bookmark, PageContent } from './pdf/model.ts'
import { readOutline } from './pdf/outline.ts'

// The package's own classes give no metadata and never close a page, so this calls the C API.
type Module = Awaited<ReturnType<typeof PDFiumModule>> & {
  _FPDF_GetMetaText(document: number, tag: number, buffer: number, size: number): number
}

interface Imports {
  env: { emscripten_resize_heap(size: number): boolean }
}

declare const WebAssembly: {
  compile(bytes: Buffer): Promise<object>
  Instance: new (module: object, imports: Imports) => object
}

/** An open PDF. */
export interface PdfDocument {
  pages: number
  /** Nothing if the page cannot be loaded. */
  textOf(page: number): string | undefined
  /** Nothing if the page has too much text to lay out. */
  contentOf(page: number): PageContent | 'unreadable' | undefined
  outline(): Bookmark[]
  /** The files that are attached to it, as those of a portfolio are. */
  attachments(): Iterable<NamedBytes>
  /** Lends a page to `use`, unless it cannot be loaded. */
  withPage<T>(page: number, use: (page: LoadedPage) => T): T | undefined
  /** An entry of the information dictionary, or `''`. */
  property(name: string): string
  close(): void
}

/** FPDF_ERR_PASSWORD and FPDF_ERR_SECURITY in fpdfview.h. */
const lockedErrors = [4, 5]

/** What PDFium needs for itself and its fonts. */
const BASE_MEMORY = 32 * 2 ** 20

/** An FPDF_FORMFILLINFO of version 1 with no callbacks: fields are only read. */
const noFormCallbacks = Buffer.alloc(256).fill(1, 0, 1)

const compiled = await WebAssembly.compile(
  await readFile(createRequire(import.meta.url).resolve('@hyzyla/pdfium/pdfium.wasm')),
)

/** One instance of PDFium, with a cap on its memory. */
export class Pdfium {
  ranOutOfMemory = false
  #maxMemory = BASE_MEMORY
  #api!: Module
  #bindings!: Bindings
  #formCallbacks = 0

  static async load(): Promise<Pdfium> {
    const pdfium = new Pdfium()
    const instantiateWasm = (imports: Imports, done: (instance: object) => void) => {
      const grow = imports.env.emscripten_resize_heap
      imports.env.emscripten_resize_heap = (size) => {
        const grew = size >>> 0 <= pdfium.#maxMemory && grow(size)
        if (!grew) pdfium.ranOutOfMemory = true
        return grew
      }
      done(new WebAssembly.Instance(compiled, imports))
    }
    const quiet = () => {}
    pdfium.#api = (await PDFiumModule({ instantiateWasm, printErr: quiet } as never)) as Module
    pdfium.#api._FPDF_InitLibraryWithConfig({})
    pdfium.#bindings = new Bindings(
      pdfium.#api as unknown as WasmModule,
      pdfium.#allocate(SCRATCH_SIZE),
    )
    pdfium.#formCallbacks = pdfium.#copyIn(noFormCallbacks)
    return pdfium
  }

  /** WebAssembly memory never shrinks, so an instance that has grown large is better replaced. */
  get needsReplacing(): boolean {
    return this.ranOutOfMemory || this.#api.HEAPU8.length > 3 * BASE_MEMORY
  }

  /** Sets how much memory documents may use. */
  allow(bytes: number): void {
    this.#maxMemory = BASE_MEMORY + bytes
  }

  open(bytes: Buffer): PdfDocument | 'locked' | 'malformed' {
    const api = this.#api
    const data = this.#copyIn(bytes)
    const document = api._FPDF_LoadMemDocument(data, bytes.length, 0)
    if (!document) {
      api.wasmExports.free(data)
      return lockedErrors.includes(api._FPDF_GetLastError()) ? 'locked' : 'malformed'
    }
    const pdf = this.#bindings
    const hasForm = pdf.api.FPDF_GetFormType(document) !== 0
    const form = hasForm
      ? pdf.api.FPDFDOC_InitFormFillEnvironment(document, this.#formCallbacks)
      : 0
    function withPage<T>(index: number, use: (page: LoadedPage) => T): T | undefined {
      const handle = api._FPDF_LoadPage(document, index)
      if (!handle) return undefined
      const result = use({ pdf, handle })
      api._FPDF_ClosePage(handle)
      return result
    }
    return {
      pages: api._FPDF_GetPageCount(document),
      textOf: (index) => withPage(index, ({ handle }) => this.#textOf(handle)),
      contentOf(index) {
        const read = withPage(index, ({ handle }) => ({ content: readContent(pdf, handle, form) }))
        return read ? read.content : 'unreadable'
      },
      outline: () => readOutline(pdf, document),
      attachments: () => this.#attachments(document),
      withPage,
      property: (name) => this.#property(document, name),
      close() {
        if (form) pdf.api.FPDFDOC_ExitFormFillEnvironment(form)
        api._FPDF_CloseDocument(document)
        api.wasmExports.free(data)
      },
    }
  }

  *#attachments(document: number): Generator<NamedBytes> {
    const pdf = this.#bindings
    const { api, scratch } = pdf
    for (let index = 0; index < api.FPDFDoc_GetAttachmentCount(document); index++) {
      const attachment = api.FPDFDoc_GetAttachment(document, index)
      const name = pdf.string((buffer, size) =>
        api.FPDFAttachment_GetName(attachment, buffer, size),
      )
      if (!api.FPDFAttachment_GetFile(attachment, 0, 0, scratch)) continue
      const size = new DataView(pdf.bytes.buffer).getUint32(scratch, true)
      if (size === 0) continue
      const address = this.#allocate(size)
      api.FPDFAttachment_GetFile(attachment, address, size, scratch)
      const bytes = Buffer.from(pdf.bytes.subarray(address, address + size))
      this.#api.wasmExports.free(address)
      yield { name, bytes }
    }
  }

  #textOf(page: number): string {
    const api = this.#api
    const textPage = api._FPDFText_LoadPage(page)
    const count = Math.max(0, api._FPDFText_CountChars(textPage))
    const text = this.#copyOut(
      2 * (count + 1),
      (buffer) => 2 * api._FPDFText_GetText(textPage, 0, count, buffer),
    )
    api._FPDFText_ClosePage(textPage)
    return text
  }

  #property(document: number, name: string): string {
    const api = this.#api
    const tag = this.#copyIn(Buffer.from(`${name}\0`))
    const size = api._FPDF_GetMetaText(document, tag, 0, 0)
    const text = this.#copyOut(size, (buffer) => api._FPDF_GetMetaText(document, tag, buffer, size))
    api.wasmExports.free(tag)
    return text.trim()
  }

  #allocate(size: number): number {
    const address = this.#api.wasmExports.malloc(size)
    if (!address) throw new Error('PDFium is out of memory')
    return address
  }

  #copyIn(bytes: Buffer): number {
    const address = this.#allocate(bytes.length)
    this.#api.HEAPU8.set(bytes, address)
    return address
  }

  /** Reads the UTF-16 that `fill` writes. It returns a count of bytes that includes a closing NUL. */
  #copyOut(size: number, fill: (buffer: number) => number): string {
    const address = this.#allocate(size)
    const length = Math.max(0, fill(address) - 2)
    const text = Buffer.from(this.#api.HEAPU8.buffer, address, length).toString('utf16le')
    this.#api.wasmExports.free(address)
    return text
  }
}
