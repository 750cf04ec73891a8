import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { TrawldError } from '../../errors.ts'
import { describeLevel } from '../../format.ts'
import type { IndexedDocument } from '../../plugin-calls/search/document.ts'
import { documentsAmong, withoutFragment } from '../../plugin-calls/search/which-job.ts'
import { type ReaderFlags, readerOf, withIndex } from '../index-session.ts'
import { locate } from '../locate.ts'
import type { Session } from '../session.ts'
import { print, printable, printableLines, printJson, styled } from '../terminal.ts'

export interface ShowFlags extends ReaderFlags {
  job?: string
  parts?: boolean
}

/** The ids that an argument may mean: itself, a citation's document, or a path from here. */
function idsFor(target: string): string[] {
  const address = withoutFragment(target)
  const path = address.startsWith('file:///') ? fileURLToPath(address) : resolve(target)
  return [...new Set([target, address, path])]
}

async function find(
  session: Session,
  target: string,
  flags: ShowFlags,
): Promise<IndexedDocument[]> {
  const { call } = session
  const names = flags.job ? [flags.job] : (await call('listJobs', {})).map(({ name }) => name)
  const read = (name: string, id: string) => call('getDocument', { name, id, ...readerOf(flags) })

  for (const id of idsFor(target)) {
    const found = await documentsAmong(names, (name) => read(name, id))
    if (found.length > 0) return found
  }
  // A repository may know it by another id, as `filesystem` does a path.
  for (const meant of idsFor(target)) {
    const located = await locate(session, meant, { job: flags.job })
    const found = await documentsAmong(located, ({ job, id }) => read(job, id))
    if (found.length > 0) return found
  }
  throw new TrawldError(
    'no_such_document',
    `"${target}" is not indexed; see: trawld explain ${target}`,
  )
}

function describe(document: IndexedDocument, flags: ShowFlags): string {
  const { job, id, title = id, url = id, text, parts, acl = [] } = document
  const levels = acl.map(describeLevel)
  const head = [
    styled('bold', printable(title)),
    `${job}: ${styled('cyan', printable(url))}`,
    ...levels.map((level) => printable(`readers: ${level}`)),
  ]
  const bodies = parts.map(({ text = '', citation, headings = [] }, at) => {
    const place = [`${at + 1} of ${parts.length}`, headings.join(' › '), citation].filter(Boolean)
    return `${styled('cyan', printable(`── ${place.join(' · ')}`))}\n${printableLines(text)}`
  })
  return [head.join('\n'), ...(flags.parts ? bodies : [printableLines(text)])].join('\n\n')
}

export async function show(target: string, flags: ShowFlags): Promise<number> {
  const documents = await withIndex(flags, 'show', (session) => find(session, target, flags))
  if (flags.json) for (const document of documents) printJson(document)
  else print(documents.map((document) => describe(document, flags)).join('\n\n'))
  return 0
}
