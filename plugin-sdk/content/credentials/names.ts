const DATA_FILES = [
  String.raw`store/(\d{6,}\.(log|ldb)|MANIFEST-\d{6,}|CURRENT|LOCK|LOG(\.old)?)`,
  String.raw`(search/index|embed/cache|filesystem/[\da-f]{32})\.db([.-]\w+)?`,
  String.raw`git/[\da-f]{32}/.+`,
  String.raw`search\.writes`,
]

/** Only names that ordinary documents do not have. `credentials` or `server.key` must show what they hold. */
const names: [kind: string, pattern: string][] = [
  ['an env file', String.raw`\.env(rc|(\.(local|prod\w*|dev\w*|stag\w*|test|bak|old))*)`],
  ['a private key', String.raw`id_(rsa|dsa|ecdsa|ed25519)(_sk)?|ssh_host_\w+_key|\.ppk`],
  ['a key store', String.raw`\.(p12|pfx|jks|keystore|keytab|kdbx)`],
  ['a password file', String.raw`[._]netrc|\.(pgpass|htpasswd|git-credentials)|pgpass\.conf`],
  ["Terraform's state", String.raw`\.tfstate(\.backup)?`],
  ['a trawld configuration', String.raw`trawld\.ya?ml`],
  ["a jsonl output's hidden file", String.raw`\.trawld(-journal)?`],
  ['part of a trawld data directory', `(^|/)(${DATA_FILES.join('|')})`],
]

const rules = names.map(([kind, pattern]) => ({ kind, ending: new RegExp(`(${pattern})$`, 'i') }))

/** What a path's ending says that the file is, if that is a credential or one of trawld's files. */
export function kindByName(path: string): string | undefined {
  return rules.find(({ ending }) => ending.test(path))?.kind
}
