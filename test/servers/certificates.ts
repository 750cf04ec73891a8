import { execFileSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll } from 'vitest'

export interface Identity {
  key: string
  cert: string
}

/** A certificate authority that lasts as long as the file of tests. */
export function createAuthority(name: string) {
  const dir = mkdtempSync(join(tmpdir(), 'trawld-authority-'))
  afterAll(() => rmSync(dir, { recursive: true }))

  function create(subject: string, more: string[] = []) {
    const [keyFile, file] = [join(dir, `${subject}.key`), join(dir, `${subject}.pem`)]
    const newKey = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes']
    const output = ['-subj', `/CN=${subject}`, '-keyout', keyFile, '-out', file]
    execFileSync('openssl', ['req', '-x509', ...newKey, ...output, ...more], { stdio: 'pipe' })
    return { file, keyFile, key: readFileSync(keyFile, 'utf8'), cert: readFileSync(file, 'utf8') }
  }

  const root = create(name)
  /** `altName` is as in `IP:127.0.0.1` or `DNS:localhost`. */
  function issue(subject: string, altName: string) {
    const extensions = [`subjectAltName=${altName}`, 'basicConstraints=CA:FALSE']
    const signing = ['-CA', root.file, '-CAkey', root.keyFile]
    return create(subject, [...signing, ...extensions.flatMap((text) => ['-addext', text])])
  }
  return { file: root.file, cert: root.cert, issue }
}
