import { basename } from 'node:path'
import { type ConfigOptions, loadConfig } from '../config/load.ts'
import { type DropIn, dropInsIn } from '../registry/discover.ts'

/** The file or folder of this name in the configuration's plugin folders. */
export async function dropInNamed(name: string, flags: ConfigOptions): Promise<DropIn | undefined> {
  const { pluginDirs } = await loadConfig(flags)
  const dropIns = (await Promise.all(pluginDirs.map(dropInsIn))).flat()
  return dropIns.find(({ path }) => basename(path).replace(/\.m?[jt]s$/, '') === name)
}
