import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import {
  installedOcrLanguages,
  ocrDataSuffix,
  ocrFolders,
  ocrLanguagePattern,
  ocrVersions,
  setupDir,
} from '../../../plugin-sdk/setup/index.ts'
import { TrawldError } from '../../errors.ts'
import { moveIntoPlace, withPackages } from '../npm-install.ts'
import { note, print, printJson } from '../terminal.ts'

const enginePackages = {
  'tesseract.js': ocrVersions.engine,
  'tesseract.js-core': ocrVersions.engine,
  utif2: ocrVersions.utif,
}
const DATA_SCOPE = '@tesseract.js-data'
/** Of a package's two models, the one that is a quarter of the size and has no legacy engine. */
const MODEL = '4.0.0_best_int'

export async function setupOcr(flags: { languages?: string; json?: boolean }): Promise<number> {
  const installed = installedOcrLanguages()
  const wanted = new Set(['eng', ...parseLanguages(flags.languages)])
  const missing = [...wanted].filter((language) => !installed.includes(language))
  if (missing.length > 0) {
    note(`Fetching OCR for ${missing.join(', ')} with npm`)
    await install(missing)
  }
  const languages = installedOcrLanguages()
  if (flags.json) printJson({ folder: setupDir(), languages })
  else {
    print(`OCR is set up for ${languages.join(', ')}, in ${setupDir()}`)
    if (missing.length > 0) print('The next run of each job reads the files that needed it.')
  }
  return 0
}

function parseLanguages(list = ''): string[] {
  const languages = list.split(/[\s,+]+/).filter(Boolean)
  const wrong = languages.find((language) => !ocrLanguagePattern.test(language))
  if (wrong === undefined) return languages
  throw new TrawldError(
    'bad_request',
    `"${wrong}" is not one of Tesseract's names for languages, such as deu, fra or chi_sim`,
  )
}

function install(languages: string[]): Promise<void> {
  const { engine, data } = ocrFolders()
  const needsEngine = !existsSync(engine)
  const packages: Record<string, string> = needsEngine ? { ...enginePackages } : {}
  for (const language of languages) packages[`${DATA_SCOPE}/${language}`] = ocrVersions.data

  return withPackages(packages, async (folder) => {
    const scope = join(folder, 'node_modules', DATA_SCOPE)
    for (const language of languages) {
      const file = language + ocrDataSuffix
      await moveIntoPlace(join(scope, language, MODEL, file), join(data, file))
    }
    if (!needsEngine) return
    await rm(scope, { recursive: true })
    // Last, since OCR counts as set up once the engine is there.
    await moveIntoPlace(folder, engine)
  })
}
