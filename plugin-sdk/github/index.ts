// GitHub's GraphQL API, for the repository and the authority that both call it.
export * from './client.ts'
export * from './names.ts'
