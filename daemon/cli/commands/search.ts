import { statSync } from 'node:fs'
import type { SearchHit } from 'trawld/sdk'
import type { Found } from '../../api/search-operation.ts'
import { TrawldError } from '../../errors.ts'
import { markedRuns } from '../../format.ts'
import { type CommonFlags, withSession } from '../session.ts'
import { note, print, printable, printJson, styled } from '../terminal.ts'

export interface SearchFlags extends CommonFlags {
  limit?: number
  job?: string[]
  reader?: string[]
}

function highlighted(hit: SearchHit): string {
  return markedRuns(hit)
    .map(([text, marked]) =>
      marked ? styled(['bold', 'yellow'], printable(text)) : printable(text),
    )
    .join('')
}

function find(words: string[], flags: SearchFlags): Promise<Found> {
  const { limit, job, reader } = flags
  const options = { command: 'search', store: 'index', warmUp: true } as const
  return withSession(flags, options, async ({ call, config, hiddenJobs }) => {
    if (!statSync(config.data, { throwIfNoEntry: false })) {
      throw new TrawldError(
        'nothing_indexed',
        `nothing is indexed in ${config.data} yet; try: trawld run <url or folder>`,
      )
    }
    const query = { q: words.join(' '), limit, job, reader, all: !reader, exceptJobs: hiddenJobs }
    return call('search', query).catch((error) => {
      // Nothing matched, and only the store, which another command has, knows whether the job exists.
      if (hiddenJobs && error.code === 'not_found') return { items: [] }
      throw error
    })
  })
}

export async function search(words: string[], flags: SearchFlags): Promise<number> {
  const { items, unsearched } = await find(words, flags)
  if (flags.json) printJson({ items, unsearched })
  else if (items.length === 0) note('Nothing matches.')
  else {
    const entries = items.map((hit) => [
      styled('bold', printable(hit.title ?? hit.id)),
      `  ${styled('cyan', printable(hit.url ?? hit.id))}`,
      `  ${highlighted(hit)}`,
    ])
    print(entries.map((lines) => lines.join('\n')).join('\n\n'))
  }
  if (unsearched) note(`Not searched, since its daemon is away: ${unsearched.join(', ')}`)
  return 0
}
