/** Each scope allows all that the ones before it do. */
export const scopes = ['search', 'read', 'operate', 'admin'] as const
export type Scope = (typeof scopes)[number]

export function hasScope({ scope }: { scope: Scope }, needed: Scope): boolean {
  return scopes.indexOf(scope) >= scopes.indexOf(needed)
}
