import { unescape as unescapeName } from 'node:querystring'
import type { AclLevel, ApiJson, Item, ItemSpec, Json, Outcome, PluginContext } from 'trawld/sdk'
import { downloadAttachment } from 'trawld/sdk/content'
import type { Options } from './options.ts'

/** Captures a link's origin and its path, which starts with `user-attachments` or a repository's name. */
const UPLOAD =
  /(https?:\/\/[\w.:-]+)\/((?:user-attachments|[\w-]+\/[\w.-]+)\/files\/\d+\/[\w%.+~-]*[\w%])/g

/** The paths of the files that were uploaded to this site and are linked in a text. */
function pathsIn(text: string, origin: string): string[] {
  const links = [...text.matchAll(UPLOAD)].filter(([, site]) => site === origin)
  return [...new Set(links.map(([, , path = '']) => path))]
}

/** The files that threads link to. An id is `files/<thread>/<path>`. */
export function createAttachments(options: Options, { http }: PluginContext) {
  const { origin } = new URL(options.url)
  const site = { baseUrl: origin, bin: 'files', maxSize: options.maxSize }
  const anonymous = http(site)
  const signedIn = http({ ...site, auth: { token: options.token } })

  function linksIn(thread: ApiJson, text: string, acl: AclLevel[] | undefined): ItemSpec[] {
    if (options.attachments === 'none') return []
    const { repository } = thread
    // Anyone can paste a link to a private file into a public thread, so that one never gets the token.
    const withToken = options.attachments === 'all' && repository.visibility !== 'PUBLIC'
    const fields = { kind: 'attachment', repository: repository.nameWithOwner, parent: thread.url }
    return pathsIn(text, origin).map((path) => ({
      id: `files/${thread.id}/${path}`,
      url: `${origin}/${path}`,
      // An upload never changes.
      version: '1',
      data: { acl, fields, withToken } as Json,
    }))
  }

  async function read({ id, data }: Item): Promise<Outcome> {
    const { acl, fields, withToken } = data
    const path = id.split('/').slice(2).join('/')
    const title = unescapeName(path.slice(path.lastIndexOf('/') + 1))
    const api = withToken ? signedIn : anonymous
    const outcome = await downloadAttachment(api, path, { title, fields, acl })
    const type = outcome.status === 'ok' ? outcome.document.mimeType : undefined
    const isSignInPage = type?.startsWith('text/html') && !/\.html?$/i.test(title)
    if (outcome.status !== 'gone' && !isSignInPage) return outcome
    const remedy = withToken ? 'a classic token' : '`attachments: all`, in a private repository'
    const reason = `GitHub would not give the file. If it is private, it needs ${remedy}`
    return { status: 'skipped', reason, warning: reason }
  }

  return { linksIn, read }
}
