import { defaultProvider } from '@aws-sdk/credential-provider-node'
import { StopRun } from 'trawld/sdk'

export interface Credentials {
  accessKeyId?: string
  secretAccessKey?: string
  sessionToken?: string
}

/** Finds credentials where Amazon's own tools do, and renews them before they expire. */
export function credentialChain(region: string): () => Promise<Credentials> {
  // The library is bundled, so which Node its later versions need is no concern of the operator's.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true'
  const provider = defaultProvider({ clientConfig: { region } })
  return () =>
    provider().catch((error: Error) => {
      throw new StopRun(`\`credentialChain\` got no credentials: ${error.message}`)
    })
}
