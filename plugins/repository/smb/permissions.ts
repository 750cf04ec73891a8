import { type AclLevel, StopRun } from 'trawld/sdk'
import { findGroups, type LocalGroups, readLocalGroups } from './accounts.ts'
import { type Address, USUAL_PORT } from './address.ts'
import { type Descriptor, parseNumeric, parseShown } from './descriptor.ts'
import type { Entry } from './listing.ts'
import type { Options } from './options.ts'
import type { Programs } from './programs.ts'
import {
  EVERYONE,
  isDomainSid,
  joinLevels,
  listedSids,
  READ,
  type Right,
  SHUT,
  TRAVERSE,
  unixLevels,
  windowsLevels,
} from './rules.ts'

/** Turns the server's permissions into levels, by what it said of its groups at one time. */
export class Permissions {
  /** Whether each SID is a group, as far as that has mattered. */
  readonly #isGroupBySid = new Map<string, boolean>()

  private constructor(
    private readonly programs: Programs,
    private readonly options: Options,
    private readonly groups: LocalGroups,
  ) {}

  static async read(programs: Programs, options: Options, signal: AbortSignal) {
    const { acl, localGroups } = options
    const isAsked = acl && !localGroups
    const stated = new Map(Object.entries(localGroups ?? {}))
    const groups = isAsked ? await readLocalGroups(programs, signal) : stated
    return new Permissions(programs, options, groups)
  }

  /** What a reader must pass to reach the share's top folder. */
  async ofShare({ share, port }: Address, signal: AbortSignal): Promise<AclLevel[]> {
    const { acl, readers, rules } = this.options
    if (!acl) return []
    const stated = readers && {
      aces: readers.map((sid) => ({ sid, type: 0, flags: 0, rights: READ.bit })),
    }
    const descriptor = stated ?? (await this.#readShare(share, signal))
    // Even Everyone is only those whom the directory knows.
    const levels = [{ allow: [EVERYONE] }, ...windowsLevels(descriptor, READ, this.groups)]
    if (rules === 'windows' || (readers && port !== USUAL_PORT)) return levels
    if (port !== USUAL_PORT) {
      throw new StopRun(
        `the permissions of the share's top folder can be read only on port ${USUAL_PORT}; give those who may enter it as \`readers\``,
      )
    }
    const top = parseNumeric(await this.programs.smbcacls(signal))
    if (!top) throw new StopRun("cannot read the permissions of the share's top folder")
    await this.#lookUpGroups([top], signal)
    return joinLevels(levels, this.#levels(top, TRAVERSE))
  }

  /** Gives the levels of each entry: to read a file, or to reach what is in a folder. */
  async judge(entries: Entry[], above: AclLevel[], signal: AbortSignal) {
    const { acl, rules } = this.options
    const descriptors = new Set(entries.flatMap(({ descriptor }) => descriptor ?? []))
    if (acl && rules === 'unix') await this.#lookUpGroups([...descriptors], signal)
    return ({ isFolder, descriptor }: Entry): AclLevel[] => {
      // Windows lets everyone pass through a folder, unless its policy was changed.
      if (!acl || (isFolder && rules === 'windows')) return above
      if (!descriptor) return SHUT
      return joinLevels(above, this.#levels(descriptor, isFolder ? TRAVERSE : READ))
    }
  }

  #levels(descriptor: Descriptor, right: Right): AclLevel[] {
    const levels = windowsLevels(descriptor, right, this.groups)
    if (this.options.rules === 'windows') return levels
    const isGroup = (sid: string) =>
      !isDomainSid(sid) || this.groups.has(sid) || Boolean(this.#isGroupBySid.get(sid))
    return [...levels, ...unixLevels(descriptor, right, this.groups, isGroup)]
  }

  async #lookUpGroups(descriptors: Descriptor[], signal: AbortSignal): Promise<void> {
    const listed = descriptors.flatMap((descriptor) =>
      [READ, TRAVERSE].flatMap((right) => listedSids(descriptor, right).lacking),
    )
    const sids = [...new Set(listed)].filter(
      (sid) => isDomainSid(sid) && !this.#isGroupBySid.has(sid),
    )
    const groups = new Set(await findGroups(this.programs, sids, signal))
    for (const sid of sids) this.#isGroupBySid.set(sid, groups.has(sid))
  }

  async #readShare(share: string, signal: AbortSignal): Promise<Descriptor> {
    const [answer = ''] = await this.programs.rpcclient([`netsharegetinfo "${share}" 502`], signal)
    const descriptor = parseShown(answer)
    if (descriptor) return descriptor
    const status = /^result was (\w+)/m.exec(answer)?.[1] ?? 'the server did not show them'
    throw new StopRun(
      `cannot read the share's permissions: ${status}; give the SIDs of those who may use the share as \`readers\`, or crawl as an administrator of the server`,
    )
  }
}
