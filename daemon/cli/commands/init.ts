import { writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { defaultConfigFile } from '../../config/load.ts'
import { TrawldError } from '../../errors.ts'
import { bundledPlugins } from '../../registry/bundled.ts'
import { editorSchema } from '../editor-schema.ts'
import type { CommonFlags } from '../session.ts'
import { print, printJson } from '../terminal.ts'

const SCHEMA = 'trawld.schema.json'
const SCHEMA_COMMENT = `# yaml-language-server: $schema=${SCHEMA}`

const starter = `${SCHEMA_COMMENT}
# Paths are relative to this file. Under "trawld serve", edits take effect when you save.
# "trawld config export" prints the jobs that "trawld run <url or folder>" has made, to paste here.

jobs:
  # Uncomment a job and make it yours. Then: trawld check, trawld run, trawld search <words>

  # notes:
  #   repository: { use: filesystem, path: ./notes, exclude: ["*.log", drafts] }
  #   schedule: { every: 10m }

  # site:
  #   repository: { use: web, urls: [https://example.org/docs/] }
  #   transformations: [extract, chunk] # extract alone by default
  #   outputs: [search, { use: jsonl, path: ./site.jsonl }] # search alone by default
  #   schedule: { cron: "0 2 * * *" }
`

/** Resolves to whether the file was written, which it is not if it exists. */
async function create(file: string, text: string): Promise<boolean> {
  try {
    await writeFile(file, text, { flag: 'wx' })
    return true
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === 'EEXIST') return false
    throw new TrawldError('cannot_write_file', `cannot write ${file}`, { cause })
  }
}

export async function init(flags: CommonFlags): Promise<number> {
  const file = flags.config ?? defaultConfigFile() ?? 'trawld.yaml'
  const files = {
    [file]: starter,
    [join(dirname(file), SCHEMA)]: `${JSON.stringify(editorSchema(bundledPlugins()))}\n`,
  }
  const written: string[] = []
  const kept: string[] = []
  for (const [name, text] of Object.entries(files)) {
    const list = (await create(name, text)) ? written : kept
    list.push(name)
  }

  if (flags.json) printJson({ written, kept })
  else {
    for (const name of written) print(`Wrote ${name}`)
    for (const name of kept) print(`Kept ${name}, which exists already`)
    print(
      kept.includes(file)
        ? `For completion in an editor, its first line should be:\n${SCHEMA_COMMENT}`
        : `Next: put a job in ${file}, and then: trawld run`,
    )
  }
  return 0
}
