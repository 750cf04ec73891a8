import type { AclLevel } from '../document.ts'
import { PermanentError } from '../errors.ts'
import type { Site } from './site.ts'

/** Who may read a document. With a `warning`, that could not be found out, and no one may. */
export interface Access {
  acl?: AclLevel[]
  warning?: string
}

/** A permission that the site will not show. The message says what to grant. */
export class UnreadablePermission extends PermanentError {}

/** A level in a fixed order, so that the order of a reply changes no version. */
export const levelOf = (names: string[]): AclLevel => ({ allow: [...new Set(names)].sort() })

/** Resolves to the levels, or to no readers if the site refuses to show them. Other errors throw. */
export async function accessFrom(levels: Promise<AclLevel[]>): Promise<Access> {
  try {
    return { acl: await levels }
  } catch (error) {
    if (!(error instanceof UnreadablePermission)) throw error
    return { acl: [{ allow: [] }], warning: `no one can find it, since ${error.message}` }
  }
}

/** Turns a refusal of `request` into an `UnreadablePermission` with this message. */
export async function explainRefusal<T>(site: Site, message: string, request: Promise<T>) {
  try {
    return await request
  } catch (error) {
    const { code } = Object(error)
    const isRefused = code === 401 || (error instanceof PermanentError && code)
    if (!isRefused) throw error
    // A 401 also answers good credentials that lack a scope, or the rights of an administrator.
    if (code === 401) await site.confirmSignIn()
    throw new UnreadablePermission(`${message} (the site answered ${code})`)
  }
}

/** Makes a look-up happen once for each key. */
export function oncePerKey<T>(known: Map<string, Promise<T>>, key: string, ask: () => Promise<T>) {
  const answer = known.get(key) ?? ask()
  known.set(key, answer)
  return answer
}
