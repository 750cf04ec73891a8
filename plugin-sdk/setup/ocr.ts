import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { setupDir } from './folder.ts'

/** The versions of tesseract.js and its language data, and of UTIF, for the TIFFs that it cannot decode. */
export const ocrVersions = { engine: '7.0.0', data: '1.0.0', utif: '4.1.0' }

/** The form of Tesseract's names for languages, such as `deu` and `chi_sim`. */
export const ocrLanguagePattern = /^[a-z]{3}(_[a-z]+)*$/

/** What follows a language's name in the name of its file. */
export const ocrDataSuffix = '.traineddata.gz'

/** The folders of the engine and of the languages. Another version has other folders. */
export function ocrFolders(): { engine: string; data: string } {
  return {
    engine: join(setupDir(), 'ocr', `engine-${ocrVersions.engine}`),
    data: join(setupDir(), 'ocr', `data-${ocrVersions.data}`),
  }
}

/** The languages that OCR can read now, sorted. There are none until it is set up. */
export function installedOcrLanguages(): string[] {
  const { engine, data } = ocrFolders()
  if (!existsSync(engine) || !existsSync(data)) return []
  return readdirSync(data)
    .filter((file) => file.endsWith(ocrDataSuffix))
    .map((file) => file.slice(0, -ocrDataSuffix.length))
    .sort()
}
