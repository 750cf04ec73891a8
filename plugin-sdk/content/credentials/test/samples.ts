import { generateKeyPairSync } from 'node:crypto'

/** A key that opens nothing, made afresh for each test file. */
export const privateKey = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  .privateKey.export({ type: 'pkcs8', format: 'pem' })
  .toString()
