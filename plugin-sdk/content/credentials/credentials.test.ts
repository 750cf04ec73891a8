import { randomBytes } from 'node:crypto'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { credentialKind } from './screen.ts'
import { privateKey } from './test/samples.ts'

const fake = 'fake0123456789abcdef'
const data = randomBytes(48).toString('base64')
const armour = (label: string, body = data) =>
  `-----BEGIN ${label}-----\n${body}\n-----END ${label}-----\n`
const base64 = (text: string) => Buffer.from(text).toString('base64')

test.each<[string, string | Buffer]>([
  ['a PEM key', privateKey],
  ['a key in UTF-16', Buffer.from(`\uFEFF${privateKey}`, 'utf16le')],
  ['a key that straddles two pieces', '1234 '.repeat(13_100) + privateKey],
  ['an encrypted key', armour('RSA PRIVATE KEY', `Proc-Type: 4,ENCRYPTED\n\n${data}`)],
  ['an OpenSSH key', armour('OPENSSH PRIVATE KEY')],
  ['a PGP key', armour('PGP PRIVATE KEY BLOCK', `Comment: Ann <ann@example.org>\n\n${data}`)],
  ['a PuTTY key', `PuTTY-User-Key-File-3: ssh-ed25519\r\nPrivate-Lines: 1\r\n${data}`],
  ['a key in base64', `tls: ${base64(privateKey)}`],
  ['a service account', JSON.stringify({ type: 'service_account', private_key: privateKey })],
  ['an OAuth client', JSON.stringify({ installed: { client_secret: fake } })],
  ["Docker's logins", JSON.stringify({ auths: { host: { auth: base64(`ann:${fake}`) } } })],
  ['an env file', '# live\nPORT=80\nexport DB_PASSWORD="fakeword"\n'],
  ['an env file with a URL', 'DATABASE_URL=postgres://app:fakeword@db/app\n'],
  ["Amazon's credentials", `[default]\naws_secret_access_key = ${fake}\n`],
  ["Amazon's download", `\uFEFFAccess key ID,Secret access key\nAKIAFAKE,${fake}\n`],
  ['an npmrc', `//registry.test/:_authToken=${fake}\n`],
  ['a kubeconfig', `apiVersion: v1\nkind: Config\nusers:\n- user:\n    token: ${fake}\n`],
  ['a Kubernetes secret', `apiVersion: v1\nkind: Secret\ndata:\n  word: ${base64(fake)}\n`],
  ['a netrc', `machine host.test\n  login ann\n  password ${fake}\n`],
  ['a pgpass', `db.test:5432:*:ann:${fake}\n`],
  ["git's credentials", `https://ann:${fake}@host.test\n`],
  ["a trawld's token", `Fake${'0'.repeat(39)}\n`],
  ['a scoped token', `trawld_${fake}${fake}\n`],
  ['a jsonl log', `{"op":"delete","key":"${'0'.repeat(32)}","job":"a","id":"b"}\n`],
  ['a backup', gzipSync('{"trawldBackup":2}\n')],
])('%s is known under any name', (_, content) => {
  expect(credentialKind('notes.txt', Buffer.from(content))).toBeDefined()
})

test.each([
  armour('PRIVATE KEY', '...'),
  armour('PRIVATE KEY', `${data}\n...`),
  armour('PRIVATE KEY', 'X'.repeat(64)),
  armour('CERTIFICATE'),
  `const start = '-----BEGIN PRIVATE KEY-----';\nconst hash = '${data}'`,
  'const password = prompt()\nlogin(user, password)\n',
  `# Tokens\n\nPut yours in the file:\n\nAPI_TOKEN=${fake}\n\nThen restart.\n`,
  'API_TOKEN=your-token\nDB_PASSWORD=\nSECRET=<secret>\n',
  'login.password=Passwort\nlogin.token=Your token\n',
  `{"items":[],"nextPageToken":"${fake}"}`,
  'https://example.org/a\nhttps://example.org/b\n',
])('an ordinary text stays: %j', (text) => {
  expect(credentialKind('notes.txt', Buffer.from(text))).toBeUndefined()
})

test.each([
  ['compose.yaml', 'services:\n  db:\n    environment:\n      - DB_PASSWORD=fakeword\n', true],
  ['secrets.yml', `mail:\n  password: ${fake}\n`, true],
  ['secrets.example.yml', `mail:\n  password: ${fake}\n`, false],
  ['api.yaml', `openapi: 3.1.0\nexample:\n  token: ${fake}\n`, false],
  ['de.yml', 'login:\n  password: Passwort\n', false],
  ['env.sample', `API_TOKEN=${fake}\n`, false],
  ['tls.md', `A key in this format looks like this:\n\n${privateKey}`, false],
  ['tls.js', `// The key that the server uses\nconst key = \`${privateKey}\``, true],
])('the name %s helps to judge the content', (name, text, isCredential) => {
  expect(credentialKind(name, Buffer.from(text)) !== undefined).toBe(isCredential)
})

test('a name is enough only where documents do not have it', () => {
  const isKnown = (name: string) => credentialKind(name, Buffer.from('a b')) !== undefined
  const known = ['prod.env', '.env.local', 'a/id_rsa', 'a.p12', 'x/store/000003.log', 'trawld.yaml']
  const ordinary = ['.env.example', 'id_rsa.pub', 'talk.key', 'credentials', 'store/a.log', 'token']
  expect([...known, ...ordinary].filter(isKnown)).toEqual(known)
})
