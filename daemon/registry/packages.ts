import { readFile, realpath } from 'node:fs/promises'
import { dirname, join, relative, resolve, sep } from 'node:path'
import { digest, digestText } from '../digest.ts'
import { isNoPartOfPlugin, manifestIn, statOf } from './discover.ts'
import { packageNameOf, possibleSpecifiersIn, specifiersIn } from './specifiers.ts'
import { allFilesAt } from './walk.ts'

const CODE = /\.[cm]?[jt]sx?$/
/** Never loaded. What node-gyp leaves also has absolute paths in it. */
const BY_PRODUCT = /\.(map|mk|gypi|o)$|Makefile$|^__tests__$/
/** A larger program or model is told from another by its size, to keep starting quick. */
const MAX_READ_BYTES = 5_000_000
const READS_AT_ONCE = 16

/** The packages that a drop-in depends on, directly or not. */
export interface Packages {
  /** Changes with their content, and not with where they are. Absent if there are none. */
  hash?: string
  /** The files and folders that an upgrade would touch. */
  paths: string[]
}

/** Finds and hashes the packages that these files import. `sources` has the text of some, by path. */
export async function packagesOf(files: string[], sources: Map<string, string>): Promise<Packages> {
  const paths = new Set<string>()
  const folders = new Set<string>()

  async function include(specifiers: Iterable<string>, from: string): Promise<void> {
    for (const name of new Set(Array.from(specifiers, packageNameOf))) {
      const place = name && (await placeOf(name, from))
      if (!place) continue
      const folder = await realpath(place)
      // A project may be linked into its own node_modules, and has the data directory in it.
      if (files.some((file) => file.startsWith(folder + sep)) && !isInstalled(folder)) continue
      paths.add(place)
      folders.add(folder)
    }
  }

  const own = new Set(files)
  for (const file of own) {
    if (!CODE.test(file)) continue
    const code = sources.get(file) ?? (await readFile(file, 'utf8').catch(() => ''))
    const specifiers = possibleSpecifiersIn(code)
    await include(specifiers, dirname(file))
    for (const path of specifiers.filter((specifier) => /^\.\.?\//.test(specifier))) {
      own.add(resolve(dirname(file), path))
    }
  }

  const hashes: string[] = []
  for (const folder of folders) {
    const { hash, contents, needs } = await readPackage(folder)
    hashes.push(hash)
    for (const file of contents) paths.add(file).add(dirname(file))
    await include(needs, folder)
  }
  // Without repeats, so that it does not matter how the installer has shared packages out.
  const distinct = [...new Set(hashes)].sort()
  return { hash: distinct.length > 0 ? digest(distinct) : undefined, paths: [...paths] }
}

const isInstalled = (folder: string) => folder.split(sep).includes('node_modules')

/** Where Node finds a package from a folder. */
async function placeOf(name: string, from: string): Promise<string | undefined> {
  const place = join(from, 'node_modules', name)
  if (await statOf(place)) return place
  return dirname(from) === from ? undefined : placeOf(name, dirname(from))
}

async function readPackage(folder: string) {
  const leavesOut = (name: string) => isNoPartOfPlugin(name) || BY_PRODUCT.test(name)
  const contents = await allFilesAt(folder, { leavesOut })
  const imported = new Set<string | undefined>()

  async function hashOf(file: string) {
    const found = await statOf(file)
    const isCode = CODE.test(file)
    if (!found?.isFile()) return undefined
    if (!isCode && found.size > MAX_READ_BYTES) return found.size
    const bytes = await readFile(file).catch(() => Buffer.of())
    const specifiers = isCode ? specifiersIn(bytes.toString('latin1')) : []
    for (const specifier of specifiers) imported.add(packageNameOf(specifier))
    return digestText(bytes)
  }

  const hashes: unknown[] = []
  for (let at = 0; at < contents.length; at += READS_AT_ONCE) {
    hashes.push(...(await Promise.all(contents.slice(at, at + READS_AT_ONCE).map(hashOf))))
  }
  const names = contents.map((file) => relative(folder, file))

  // A package may import what it does not declare. Its tests and scripts import its tools.
  const { dependencies, peerDependencies, devDependencies } = await manifestIn(folder)
  const tools = Object.keys({ ...devDependencies })
  const undeclared = [...imported].flatMap((name) => (name && !tools.includes(name) ? name : []))
  const needs = [...Object.keys({ ...dependencies, ...peerDependencies }), ...undeclared]
  return { hash: digest([names, hashes]), contents, needs }
}
