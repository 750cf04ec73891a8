import { StopRun } from 'trawld/sdk'
import { batchesOf } from 'trawld/sdk/output'
import type { Programs } from './programs.ts'

/** The members of each group that the server keeps itself, of which the directory knows nothing. */
export type LocalGroups = Map<string, string[]>

const BUILTIN = 'S-1-5-32'
const SIDS_IN_LOOKUP = 100
/** `lookupsids` gives a type after each name. These are for groups of three kinds. */
const GROUP_LINE = /^(S-[\d-]+) .*\([245]\)$/gm

const captures = (text: string, pattern: RegExp) =>
  [...text.matchAll(pattern)].map(([, found = '']) => found)

export async function readLocalGroups(
  programs: Programs,
  signal: AbortSignal,
): Promise<LocalGroups> {
  async function ask(commands: string[]): Promise<string[]> {
    const answers = await programs.rpcclient(commands, signal)
    const status = answers.flatMap((text) => captures(text, /\b((?:NT_STATUS|WERR)_\w+)$/gm))[0]
    if (!status) return answers
    const message = `cannot read the server's own groups: ${status}`
    if (!status.endsWith('ACCESS_DENIED')) throw new Error(message)
    throw new StopRun(
      `${message}; let the account make remote calls to SAM, or give \`localGroups\``,
    )
  }

  const questions = ['lsaquery', 'lsaquery 5', 'enumalsgroups builtin', 'enumalsgroups domain']
  const [joined = '', own = '', builtin = '', others = ''] = await ask(questions)
  const [joinedSid, ownSid] = [joined, own].map((text) => /^Domain Sid: (S-.*)/m.exec(text)?.[1])
  const groupsIn = (list: string, domain: string, sid?: string) =>
    captures(list, / rid:\[(0x\w+)\]$/gm).map((rid) => ({
      sid: `${sid}-${Number(rid)}`,
      question: `queryaliasmem ${domain} ${Number(rid)}`,
    }))
  const groups = [
    ...groupsIn(builtin, 'builtin', BUILTIN),
    // A domain controller's own groups are the directory's.
    ...(ownSid === joinedSid ? [] : groupsIn(others, 'domain', ownSid)),
  ]
  const members = await ask(groups.map(({ question }) => question))
  const membersAt = (at: number) => captures(members[at] ?? '', /sid:\[(S-.*)\]/g)
  return new Map(groups.map(({ sid }, at) => [sid, membersAt(at)]))
}

/** Those of these SIDs that the server knows as groups. */
export async function findGroups(programs: Programs, sids: string[], signal: AbortSignal) {
  const batches = [...batchesOf(sids, SIDS_IN_LOOKUP, () => 1)]
  const commands = batches.map((batch) => `lookupsids ${batch.join(' ')}`)
  return captures((await programs.rpcclient(commands, signal)).join(''), GROUP_LINE)
}
