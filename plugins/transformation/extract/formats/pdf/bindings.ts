/** The functions of PDFium's C API that take and return only numbers and addresses. */
type Name =
  | `Text_${'LoadPage' | 'ClosePage' | 'CountChars' | 'GetUnicode' | 'GetTextObject'}`
  | 'Text_HasUnicodeMapError'
  | `Text_Get${'LooseCharBox' | 'CharOrigin' | 'Matrix' | 'FontSize'}`
  | `TextObj_Get${'Font' | 'TextRenderMode'}`
  | `Font_Get${'BaseFontName' | 'Flags' | 'Weight' | 'GlyphWidth'}`
  | `Page_${'CountObjects' | 'GetObject' | 'GetAnnotCount' | 'GetAnnot' | 'CloseAnnot'}`
  | `PageObj_${'GetType' | 'GetMatrix' | 'CountMarks' | 'GetMark' | 'GetMarkedContentID'}`
  | 'PageObjMark_GetName'
  | `FormObj_${'CountObjects' | 'GetObject'}`
  | `Path_${'CountSegments' | 'GetPathSegment' | 'GetDrawMode'}`
  | `PathSegment_Get${'Point' | 'Type'}`
  | `Annot_${'GetSubtype' | 'GetFlags' | 'GetRect' | 'GetStringValue'}`
  | `Annot_GetFormField${'Type' | 'Value' | 'Flags'}`
  | `Annot_${'GetOptionCount' | 'GetOptionLabel' | 'IsOptionSelected'}`
  | `DOC_${'Init' | 'Exit'}FormFillEnvironment`
  | `Bookmark_Get${'FirstChild' | 'NextSibling' | 'Title' | 'Dest'}`
  | 'Dest_GetDestPageIndex'
  | `Doc_GetAttachment${'' | 'Count'}`
  | `Attachment_Get${'Name' | 'File'}`
  | `_StructTree_${'GetForPage' | 'Close' | 'CountChildren' | 'GetChildAtIndex'}`
  | `_StructElement_${'GetType' | 'CountChildren' | 'GetChildAtIndex' | 'GetChildMarkedContentID'}`
  | `_Get${'PageBoundingBox' | 'FormType'}`

type Api = Record<`FPDF${Name}`, (...values: number[]) => number>

/** Its views of memory are replaced whenever the memory grows. */
export interface WasmModule {
  wasmExports: Api
  HEAPU8: Uint8Array
  HEAPF32: Float32Array
  HEAPF64: Float64Array
}

/** A transformation, in the order that PDF gives it. */
export type Matrix = [a: number, b: number, c: number, d: number, e: number, f: number]

export const SCRATCH_SIZE = 2 ** 17

/** PDFium's functions, with one buffer for them to write their results to. */
export class Bindings {
  /** The module's own wrappers check every call, which costs more than most calls do. */
  readonly api: Api
  readonly scratch: number

  readonly #module: WasmModule

  constructor(module: WasmModule, scratch: number) {
    this.#module = module
    this.api = { ...module.wasmExports }
    this.scratch = scratch
  }

  get bytes(): Uint8Array {
    return this.#module.HEAPU8
  }

  float(index: number): number {
    return this.#module.HEAPF32[(this.scratch >>> 2) + index] ?? 0
  }

  double(index: number): number {
    return this.#module.HEAPF64[(this.scratch >>> 3) + index] ?? 0
  }

  matrix(): Matrix {
    return [
      this.float(0),
      this.float(1),
      this.float(2),
      this.float(3),
      this.float(4),
      this.float(5),
    ]
  }

  /** A string or name in an annotation's dictionary, or `''`. */
  entry(annotation: number, key: string): string {
    return this.string((buffer, size) => {
      this.bytes.set(Buffer.from(`${key}\0`), buffer)
      return this.api.FPDFAnnot_GetStringValue(annotation, buffer, buffer, size)
    })
  }

  /** Reads the string that `fill` writes. It returns a count of bytes that includes a closing NUL. */
  string(fill: (buffer: number, size: number) => number, encoding: BufferEncoding = 'utf16le') {
    const size = fill(this.scratch, SCRATCH_SIZE)
    if (size <= 0 || size > SCRATCH_SIZE) return ''
    const bytes = Buffer.from(this.#module.HEAPU8.buffer, this.scratch, size)
    return bytes.toString(encoding).replaceAll('\0', '')
  }
}
