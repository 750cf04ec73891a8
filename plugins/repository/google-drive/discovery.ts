import type { Api, ApiJson, PluginContext } from 'trawld/sdk'
import { responseLimit } from 'trawld/sdk/content'
import { type Drive, gather, googleApi, googleList, needing } from 'trawld/sdk/drives'
import { openDrive, type Place } from './drive.ts'
import type { Options } from './options.ts'

const SCOPE = 'drive.readonly'

export function createDiscovery(options: Options, context: PluginContext) {
  const { baseUrl, drives, comments, acl } = options
  const actingAs = (subject = options.auth.subject) => {
    const auth = { ...options.auth, subject }
    return googleApi(context, [SCOPE], { baseUrl, auth, maxSize: responseLimit(options.maxSize) })
  }
  const account = actingAs()
  const users = options.users.map((user) => ({ key: user.toLowerCase(), api: actingAs(user) }))
  const readsAll = drives.length + users.length === 0

  async function personalPlace(api: Api, key: string, name: string): Promise<Place> {
    const root = await api.get('files/root', { query: { fields: 'id' } })
    // What is shared among the users would otherwise be indexed once for each of them.
    return { api, key, name, rootId: root.id, holds: readsAll ? 'visible' : 'owned' }
  }

  async function sharedDrives(heartbeat?: () => void): Promise<ApiJson[]> {
    if (readsAll) {
      const query = { pageSize: 100, fields: 'nextPageToken,drives(id,name)' }
      return googleList(account, 'drives', 'drives', query)
    }
    const query = { fields: 'id,name' }
    return gather(drives, (id) => account.get(`drives/${id}`, { query }), heartbeat)
  }

  async function findPlaces(heartbeat?: () => void): Promise<Place[]> {
    const shared = (await sharedDrives(heartbeat)).map(
      ({ id, name }): Place => ({ api: account, key: id, name, rootId: id, holds: 'shared' }),
    )
    const personal = readsAll
      ? [await personalPlace(account, 'me', 'My Drive')]
      : await gather(users, ({ api, key }) => personalPlace(api, key, key), heartbeat)
    return [...shared, ...personal]
  }

  const open = (place: Place) => openDrive(place, { comments, acl })

  return {
    findDrives: async (heartbeat: () => void): Promise<Drive[]> =>
      (await findPlaces(heartbeat)).map(open),

    async check(): Promise<void> {
      const scope = `the Drive API, and the scope https://www.googleapis.com/auth/${SCOPE}`
      for (const place of await needing(scope, findPlaces())) {
        // Narrower scopes can list files, but neither drives nor content.
        await needing(scope, place.api.get('drives', { query: { pageSize: 1 } }))
        if (!acl || place.holds !== 'shared') continue
        const role = `a role that may see who is in the shared drive ${place.name}, such as Manager`
        await needing(role, open(place).access(place.rootId))
      }
    },
  }
}
