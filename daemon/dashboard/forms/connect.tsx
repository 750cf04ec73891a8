import { isRecord } from '../../config/json-schema.ts'
import { redirectUri, startConsent } from '../consent.ts'
import { ActionButton } from '../parts/action-button.tsx'

/** Whether a definition has an OAuth client that a person may have to give consent to. */
export function wantsConsent(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false
  const { clientId, privateKey, grant = 'authorization_code' } = isRecord(value) ? value : Object()
  if (clientId) return !privateKey && grant === 'authorization_code'
  return Object.values(value).some(wantsConsent)
}

/** Only a saved definition can be connected, so with no `name` this says to save first. */
export function Connect({ name }: { name?: string }) {
  return (
    <div class="notice info row">
      <p>
        If the provider needs a person's consent, register <code>{redirectUri()}</code> with it as a
        redirect address{name ? ', and connect.' : '. Then save, and connect.'}
      </p>
      {name && (
        <ActionButton scope="admin" action={() => startConsent(name)}>
          Connect
        </ActionButton>
      )}
    </div>
  )
}
