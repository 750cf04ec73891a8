import { createRequire } from 'node:module'
import { join } from 'node:path'
import { ocrFolders } from 'trawld/sdk/setup'

/** Loads a library that `trawld setup ocr` has installed. */
export function installed<Library>(name: string): Library {
  return createRequire(join(ocrFolders().engine, 'package.json'))(name)
}
