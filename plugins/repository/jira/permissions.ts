import type { AclLevel, ApiJson } from 'trawld/sdk'
import {
  type Access,
  accessFrom,
  explainRefusal,
  levelOf,
  oncePerKey,
  SIGNED_IN,
  type Site,
  UnreadablePermission,
} from 'trawld/sdk/atlassian'
import { allEntries, type Project } from './projects.ts'

/** The field of an issue that a holder of a permission stands for, if any. */
function fieldOf({ type, parameter }: ApiJson): string | undefined {
  if (type === 'reporter' || type === 'assignee') return type
  return type === 'userCustomField' || type === 'groupCustomField' ? parameter : undefined
}

function unlessUnreadable(error: unknown): [] {
  if (error instanceof UnreadablePermission) return []
  throw error
}

/** Who may read the issues of one project. It keeps its answers, so make one for each listing or item. */
export class Permissions {
  readonly #answers = new Map<string, Promise<ApiJson>>()
  /** Whether each issue of a team-managed project is restricted, itself or through its parent. */
  readonly #restricted = new Map<string, Promise<boolean>>()

  constructor(
    private readonly site: Site,
    private readonly project: Project,
    private readonly heartbeat?: () => void,
  ) {}

  /** Throws if any of the project's rules cannot be read. */
  async check(): Promise<void> {
    const members = await this.#securityMembers()
    await this.#level(
      [...(await this.#browseHolders()), ...members.map(({ holder }) => holder)],
      {},
    )
  }

  /** The fields that `accessTo` needs of an issue. */
  async fields(): Promise<string[]> {
    const browsing = await this.#browseHolders().catch(unlessUnreadable)
    const members = await this.#securityMembers().catch(unlessUnreadable)
    const holders = [...browsing, ...members.map(({ holder }) => holder)]
    const ofHolders = holders.flatMap((holder) => fieldOf(holder) ?? [])
    const ofTeam = this.project.simplified ? ['issuerestriction', 'parent'] : []
    return [...new Set(['security', ...ofHolders, ...ofTeam])]
  }

  /** A reader needs "Browse projects", and the issue's security level if it has one. */
  accessTo(issue: ApiJson): Promise<Access> {
    return accessFrom(this.#levels(issue))
  }

  async #levels({ id, fields }: ApiJson): Promise<AclLevel[]> {
    if (this.project.simplified && (await this.#isRestricted(id, fields))) {
      throw new UnreadablePermission('the API does not say who may read a restricted issue')
    }
    const browse = await this.#level(await this.#browseHolders(), fields)
    if (!fields.security) return [browse]
    const holders = (await this.#securityMembers())
      .filter((member) => String(member.issueSecurityLevelId) === fields.security.id)
      .map(({ holder }) => holder)
    if (holders.length > 0) return [browse, await this.#level(holders, fields)]
    throw new UnreadablePermission(`the API gives no members for the level ${fields.security.name}`)
  }

  #isRestricted(id: string, known?: ApiJson): Promise<boolean> {
    return oncePerKey(this.#restricted, id, async () => {
      const query = { fields: 'issuerestriction,parent' }
      const path = `${this.site.rest}/issue/${id}`
      if (!known) this.heartbeat?.()
      const fields = known ?? (await this.site.api.find(path, { query }))?.fields
      const roles = fields?.issuerestriction?.issuerestrictions
      if (!roles || Object.keys(roles).length > 0) return true
      return fields.parent ? this.#isRestricted(fields.parent.id) : false
    })
  }

  async #level(holders: ApiJson[], fields: ApiJson): Promise<AclLevel> {
    const names: string[] = []
    for (const holder of holders) names.push(...(await this.#namesOf(holder, fields)))
    return levelOf(names)
  }

  async #namesOf(holder: ApiJson, fields: ApiJson): Promise<string[]> {
    const { site } = this
    const { type, parameter, value } = holder
    const field = fieldOf(holder)
    if (field) {
      // A field holds one user or group, or a list of them.
      const values = [fields[field]].flat()
      if (type === 'groupCustomField') return values.flatMap((group) => site.groupName(group))
      return values.flatMap((user) => site.userName(user))
    }
    switch (type) {
      case 'anyone':
        return [SIGNED_IN]
      case 'applicationRole':
        return [parameter ? `application:${parameter}` : SIGNED_IN]
      case 'group':
        return site.groupName({ groupId: value, name: parameter })
      case 'user':
        // In Data Center, `parameter` may be a key that is not the user's name.
        return site.userName(holder.user ?? { accountId: value ?? parameter })
      case 'projectLead':
        return site.userName((await this.#getOfProject('', 'lead')).lead)
      case 'projectRole':
        return this.#roleMembers(parameter)
      default:
        // Such as a service desk's customers, who see only its portal.
        return []
    }
  }

  async #roleMembers(role: string): Promise<string[]> {
    const { actors = [] } = await this.#getOfProject(`/role/${encodeURIComponent(role)}`, 'roles')
    return actors.flatMap((actor: ApiJson) =>
      actor.type === 'atlassian-group-role-actor'
        ? this.site.groupName(actor.actorGroup ?? { name: actor.name })
        : this.site.userName(actor.actorUser ?? { name: actor.name }),
    )
  }

  /** Those who hold "Browse projects". */
  async #browseHolders(): Promise<ApiJson[]> {
    const scheme = await this.#getOfProject(
      '/permissionscheme?expand=permissions,user',
      'permission scheme',
    )
    const grants: ApiJson[] = scheme.permissions
    return grants.filter((it) => it.permission === 'BROWSE_PROJECTS').map(({ holder }) => holder)
  }

  /** The members of every security level. Data Center's API has no way to ask for them. */
  #securityMembers(): Promise<ApiJson[]> {
    const { site, project } = this
    async function read() {
      if (!site.isCloud) return []
      const path = `${site.rest}/project/${project.id}/issuesecuritylevelscheme`
      const scheme = await site.api.find(path)
      if (!scheme?.id) return []
      const members = `issuesecurityschemes/${scheme.id}/members`
      return allEntries(site, members, 'values', { expand: 'user' })
    }
    return this.#once('security', 'issue security', read)
  }

  #getOfProject(path: string, what: string): Promise<ApiJson> {
    const { api, rest } = this.site
    return this.#once(path, what, () => api.get(`${rest}/project/${this.project.id}${path}`))
  }

  #once(key: string, what: string, read: () => Promise<ApiJson>): Promise<ApiJson> {
    const message = `reading the ${what} of ${this.project.key} needs the global permission "Administer Jira"`
    return oncePerKey(this.#answers, key, () => explainRefusal(this.site, message, read()))
  }
}
