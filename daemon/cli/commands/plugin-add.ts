import { writeFile } from 'node:fs/promises'
import { resolve } from 'node:path'
import { type Config, loadConfig } from '../../config/load.ts'
import { TrawldError } from '../../errors.ts'
import { processSettings } from '../../open.ts'
import type { Install } from '../../registry/added-packages.ts'
import type { PluginListing } from '../../registry/catalog.ts'
import { dropInOfPackage } from '../../registry/discover.ts'
import { probe } from '../../registry/probe.ts'
import { ProcessLauncher } from '../../runner/process-launcher.ts'
import { NO_PLUGIN } from '../../runner/protocol.ts'
import { refuseIfUsed, untilServed } from '../live-plugins.ts'
import { installPackage, type Origin, recordsToInstall } from '../package-install.ts'
import { absoluteSpec } from '../package-spec.ts'
import { type CommonFlags, withSession } from '../session.ts'
import { note, print, printable, printJson } from '../terminal.ts'

export interface AddFlags extends CommonFlags {
  runScripts?: boolean
  force?: boolean
}

type Named = Pick<PluginListing, 'kind' | 'name'>

const isSame = (a: Named, b: Named) => a.kind === b.kind && a.name === b.name
const titleOf = ({ name, version }: Install) => `${name}@${version}`

async function pluginsOf(install: Install, dir: string, config: Config): Promise<Named[]> {
  const refusal = (why: string) =>
    new TrawldError('plugin_failed', `${titleOf(install)} was not added: ${why}`)
  const dropIn = await dropInOfPackage(dir, install)
  if (!dropIn) throw refusal('it holds no plugin, since it has no index file, "exports" or "main"')
  const launcher = new ProcessLauncher(processSettings(config))
  const { plugins, error } = await probe(dropIn, launcher).finally(() => launcher.close())
  if (error) {
    const cause = error.includes(NO_PLUGIN) ? 'it holds no plugin' : 'it did not load'
    throw refusal(`${cause}: ${error.replaceAll(dropIn.folder ?? dropIn.entry, install.name)}`)
  }
  return plugins.map(({ kind, name }) => ({ kind, name }))
}

/** Refuses a package that would hide another plugin, be hidden, or take one away from a job. */
async function requireRoom(install: Install, brought: Named[], flags: AddFlags): Promise<void> {
  const [plugins, connections] = await withSession(
    flags,
    { command: 'plugin add', store: 'index' },
    ({ call }) => Promise.all([call('listPlugins', {}), call('listConnections', {})]),
  )
  const shared = plugins.filter((plugin) => !plugin.private)
  const before = shared.filter((plugin) => plugin.package?.name === install.name)

  function holderOf(plugin: Named): string | undefined {
    if (before.some((other) => isSame(other, plugin))) return undefined
    if (brought.find((other) => isSame(other, plugin)) !== plugin) return 'another of its plugins'
    if (connections.some(({ name }) => name === plugin.name)) return 'a connection'
    const rival = shared.find((other) => isSame(other, plugin))
    if (rival?.package) return `the package ${rival.package.name}`
    return rival?.source === 'bundled' ? 'a bundled plugin' : rival?.source
  }

  for (const plugin of brought) {
    const holder = holderOf(plugin)
    if (!holder) continue
    const why = `the name of its ${plugin.kind} "${plugin.name}" is taken by ${holder}`
    throw new TrawldError('name_taken', `${titleOf(install)} was not added: ${why}`)
  }
  const leaving = before.filter((plugin) => !brought.some((other) => isSame(other, plugin)))
  if (!flags.force) refuseIfUsed(leaving, `${titleOf(install)} no longer has`)
}

async function addOne(origin: Origin, dir: string, config: Config, flags: AddFlags) {
  const scripts = flags.runScripts ?? false
  const { install, plugins } = await installPackage(dir, origin, scripts, async (candidate) => {
    const brought = await pluginsOf(candidate, dir, config)
    await requireRoom(candidate, brought, flags)
    return { plugins: brought }
  })
  await untilServed(config, flags, (listed) =>
    listed.some((plugin) => plugin.package?.folder === install.folder),
  )
  if (flags.json) return printJson({ package: install.name, version: install.version, plugins })
  print(printable(`Added ${titleOf(install)}`))
  for (const { kind, name } of plugins) print(`  ${kind} ${name}`)
}

/** With no spec, installs what has been recorded, as on another machine. */
export async function addPlugin(spec: string | undefined, flags: AddFlags): Promise<number> {
  const config = await loadConfig(flags)
  const dir = config.file ? config.pluginDirs[0] : resolve('plugins')
  if (!dir) throw new TrawldError('bad_config', 'pluginDirs is empty, so no plugin can be added')

  const origins: Origin[] =
    spec === undefined
      ? (await recordsToInstall(dir)).map((record) => ({ record }))
      : [{ spec: absoluteSpec(spec) }]
  if (origins.length === 0) note('No recorded package is missing. To add a new one, name it.')
  for (const origin of origins) await addOne(origin, dir, config, flags)

  // Without a configuration file, no plugin directory is read.
  if (!config.file && origins.length > 0) {
    await writeFile('trawld.yaml', '# Plugins in ./plugins are loaded.\n', { flag: 'wx' })
    note('Wrote trawld.yaml')
  }
  return 0
}
