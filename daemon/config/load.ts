import { existsSync, readFileSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { localPath, type NetworkSettings } from 'trawld/sdk'
import { resolvePath } from '../../plugin-sdk/options.ts'
import { configSchema, type Settings } from './config-schema.ts'
import { ConfigError, type Locate, type Path, problemsOf } from './problems.ts'
import { readValue } from './read-value.ts'
import { readYamlFile } from './yaml-file.ts'

/** Jobs and connections as they were written, with their placeholders. */
export interface Written {
  jobs?: Record<string, unknown> | null
  connections?: Record<string, unknown> | null
}

export interface Config extends Omit<Settings, 'network' | 'pluginDirs'> {
  file?: string
  /** Where relative paths start. */
  baseDir: string
  pluginDirs: string[]
  network: NetworkSettings
  written: Written
  /** The files that it was read from. */
  files: Set<string>
  locate?: Locate
}

export interface ConfigOptions {
  /** The file; `trawld.yaml` or `trawld.yml` in the working directory by default, if there is one. */
  config?: string
  /** Overrides the file's `data`. */
  data?: string
  /** Collects the files that the configuration names, even if it is then refused. */
  files?: Set<string>
}

/** Resolves a path that must lead somewhere. */
export function existingPath(
  given: string,
  kind: 'folder' | 'file or folder',
  path: Path,
  { baseDir, locate }: Pick<Config, 'baseDir' | 'locate'>,
): string {
  const absolute = resolvePath(baseDir, given)
  const found = statSync(absolute, { throwIfNoEntry: false })
  if (found && (kind !== 'folder' || found.isDirectory())) return absolute
  throw new ConfigError([{ path, message: `there is no ${kind} ${absolute}` }], locate)
}

function dataDirAt(given: string, baseDir: string, locate?: Locate): string {
  const { error } = localPath().safeParse(given)
  if (error) throw new ConfigError(problemsOf(error, ['data']), locate)
  return resolvePath(baseDir, given)
}

export function configFrom(
  value: unknown,
  options: Pick<Config, 'file' | 'baseDir' | 'locate'>,
  files = new Set<string>(),
): Config {
  const { file, baseDir, locate } = options
  if (file) files.add(resolve(file))
  const { network, pluginDirs, ...settings } = readValue(configSchema, value, {
    baseDir,
    files,
    locate,
  })

  let { ca } = network
  if (ca && !ca.includes('-----BEGIN')) {
    const caFile = existingPath(ca, 'file or folder', ['network', 'ca'], options)
    files.add(caFile)
    ca = statSync(caFile).isFile() ? readFileSync(caFile, 'utf8') : ''
    if (!ca.includes('-----BEGIN')) {
      throw new ConfigError(
        [{ path: ['network', 'ca'], message: `${caFile} is not a PEM file` }],
        locate,
      )
    }
  }
  return {
    ...settings,
    ...options,
    files,
    written: value as Written,
    data: dataDirAt(settings.data, baseDir, locate),
    network: { proxy: network.proxy, noProxy: network.noProxy?.join(','), ca },
    // With no file there is no default: the working directory's code is not ours to run.
    pluginDirs:
      pluginDirs?.map((dir, index) =>
        existingPath(dir, 'folder', ['pluginDirs', index], options),
      ) ?? (file ? [join(baseDir, 'plugins')] : []),
  }
}

export function defaultConfigFile(): string | undefined {
  return ['trawld.yaml', 'trawld.yml'].find((name) => existsSync(name))
}

/** With `dataOnly`, no other key is read, so that no mistake in one matters. */
export async function loadConfig(options: ConfigOptions, dataOnly = false): Promise<Config> {
  const file = options.config ?? defaultConfigFile()
  const { value, locate } = file ? await readYamlFile(file) : { value: {}, locate: undefined }
  const config = configFrom(
    dataOnly ? { data: Object(value).data } : value,
    { file, locate, baseDir: file ? dirname(resolve(file)) : process.cwd() },
    options.files,
  )
  return options.data ? { ...config, data: dataDirAt(options.data, process.cwd()) } : config
}
