/** The scope of tokens that descend from a configured refresh token. */
export const SHARED_SCOPE = 'oauth'
/** The scope of a job's or a connection's other tokens. */
export const tokenScopeOf = (owner: string) => `${owner}/oauth`
