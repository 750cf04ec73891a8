import type { AclLevel, ApiJson } from 'trawld/sdk'
import {
  type Access,
  accessFrom,
  allResults,
  explainRefusal,
  levelOf,
  oncePerKey,
  SIGNED_IN,
  type Site,
  UnreadablePermission,
} from 'trawld/sdk/atlassian'
import type { Space } from './spaces.ts'

const PAGE_SIZE = 200
/** How the cloud names everyone with a licence. Other classes of user open nothing. */
const EVERYONE = /^(all.licensed.users|anonymous)/i

/** Whether both lists of a restriction are there, and neither fills its page. */
const isWhole = ({ user, group }: ApiJson = {}) =>
  [user, group].every((list) => list?.results?.length < (list?.limit ?? PAGE_SIZE))

/** Who may read the pages of one space. It keeps its answers, so make one for each listing or item. */
export class Permissions {
  #spaceLevel?: Promise<AclLevel>
  /** The level that each page or folder adds, if it is restricted. */
  readonly #restrictions = new Map<string, Promise<AclLevel[]>>()

  constructor(
    private readonly site: Site,
    private readonly space: Space,
    private readonly heartbeat?: () => void,
  ) {}

  /** Takes the restrictions that a listing gave with a page, which saves a request. */
  note({ id, restrictions }: ApiJson): void {
    const lists = restrictions?.read?.restrictions
    if (isWhole(lists)) this.#restrictions.set(id, Promise.resolve(this.#levelsOf([lists])))
  }

  /** A reader needs the space, and must pass the restrictions of the page and of all above it. */
  accessTo(id: string, ancestors?: { id: string }[]): Promise<Access> {
    return accessFrom(this.#levels(id, ancestors))
  }

  spaceLevel(): Promise<AclLevel> {
    const { site, space } = this
    const needs = site.isCloud
      ? 'the scope read:space:confluence'
      : 'Confluence 9.1, and the space permission "Admin"'
    this.#spaceLevel ??= explainRefusal(
      site,
      `reading the permissions of the space ${space.key} needs ${needs}`,
      site.isCloud ? this.#cloudReaders() : this.#dataCenterReaders(),
    ).then(levelOf)
    return this.#spaceLevel
  }

  async #levels(id: string, known?: { id: string }[]): Promise<AclLevel[]> {
    const levels = [await this.spaceLevel()]
    for (const content of [...(known ?? (await this.#ancestorsOf(id))), { id }]) {
      const ask = () => this.#readRestriction(content.id)
      levels.push(...(await oncePerKey(this.#restrictions, content.id, ask)))
    }
    return levels
  }

  async #ancestorsOf(id: string): Promise<ApiJson[]> {
    const message = `the account may not see what lies above page ${id}`
    if (!this.site.isCloud) throw new UnreadablePermission(message)
    const request = allResults(this.site, `api/v2/pages/${id}/ancestors`, { limit: 250 })
    return explainRefusal(this.site, message, request)
  }

  async #readRestriction(id: string): Promise<AclLevel[]> {
    const message = `the account may not read the restrictions of content ${id}`
    const pages: ApiJson[] = []
    for (let start = 0; ; ) {
      this.heartbeat?.()
      const request = this.site.api.get(`rest/api/content/${id}/restriction/byOperation/read`, {
        query: { expand: 'restrictions.user,restrictions.group', start, limit: PAGE_SIZE },
      })
      const { restrictions } = await explainRefusal(this.site, message, request)
      const { user, group } = restrictions ?? {}
      const isAskedPage = user?.results && group?.results && (user.start ?? 0) === start
      if (!isAskedPage) throw new UnreadablePermission(message)
      pages.push(restrictions)
      if (isWhole(restrictions)) return this.#levelsOf(pages)
      start += Math.max(user.results.length, group.results.length, 1)
    }
  }

  #levelsOf(pages: ApiJson[]): AclLevel[] {
    const users = pages.flatMap(({ user }) => user.results)
    const groups = pages.flatMap(({ group }) => group.results)
    // A deleted user has an entry but no name, and a page that is restricted to them is still restricted.
    if (users.length + groups.length === 0) return []
    const names = users.flatMap((user) => this.site.userName(user))
    return [levelOf([...names, ...groups.flatMap((group) => this.site.groupName(group))])]
  }

  async #cloudReaders(): Promise<string[]> {
    const { site } = this
    const path = `api/v2/spaces/${this.space.id}`
    const grants = await allResults(site, `${path}/permissions`, { limit: 250 })
    const roles = await allResults(site, `${path}/role-assignments`, { limit: 250 }).catch(
      (error) => {
        // The site does not use roles.
        if ([400, 403, 404, 501].includes(error.code)) return []
        throw error
      },
    )
    const principals = [
      ...grants
        .filter(({ operation }) => operation?.key === 'read' && operation.targetType === 'space')
        .map(({ principal }) => [principal?.type, principal?.id]),
      // Every role may view its space.
      ...roles.map(({ principal }) => [principal?.principalType, principal?.principalId]),
    ]
    return principals.flatMap(([type, id]) => {
      if (type?.toLowerCase() === 'user') return site.userName({ accountId: id })
      if (type?.toLowerCase() === 'group') return site.groupName({ id })
      return EVERYONE.test(id) ? [SIGNED_IN] : []
    })
  }

  async #dataCenterReaders(): Promise<string[]> {
    const { site } = this
    const key = encodeURIComponent(this.space.key)
    const grants: ApiJson[] = await site.api.get(`rest/api/space/${key}/permissions`)
    return grants
      .filter(
        ({ operation }) => operation.operationKey === 'read' && operation.targetType === 'space',
      )
      .flatMap(({ subject }) => {
        if (subject?.type === 'user') return site.userName(subject)
        if (subject?.type === 'group') return site.groupName(subject)
        return subject?.type === 'anonymous' ? [SIGNED_IN] : []
      })
  }
}
