// PostgreSQL and SQLite, as the bundled plugins open them.
export * from './postgres.ts'
export * from './postgres-tls.ts'
export * from './sqlite.ts'
