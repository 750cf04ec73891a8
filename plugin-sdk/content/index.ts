export { maskPrivateKeys } from './credentials/private-keys.ts'
export { CredentialScreen, credentialKind, skipSensitive } from './credentials/screen.ts'
export { decodeMarkup, decodeText } from './decode.ts'
export { type HtmlOptions, htmlOptions, readHtml } from './html.ts'
export type { HtmlPage } from './page.ts'
export * from './path-rules.ts'
export { collapseSpaces, replaceInSlices, unifyLineEnds } from './spaces.ts'
export * from './web/client.ts'
export { decompress } from './web/codings.ts'
export * from './web/document.ts'
export {
  header,
  lastModified,
  type Reply,
  type ReplyHead,
  type WebRequest,
} from './web/exchange.ts'
export { headerCanonical } from './web/header-rules.ts'
export { KeyedClient } from './web/keyed-client.ts'
export * from './web/options.ts'
export * from './web/origins.ts'
export * from './web/revalidator.ts'
export { Robots } from './web/robots.ts'
export { normalizeEscapes, type RobotsFile } from './web/robots-file.ts'
export * from './web/sign-in-pages.ts'
export * from './web/statuses.ts'
export { hasMarker, UrlKeys, withoutMarkers } from './web/url-keys.ts'
export { secretParameters, secretQuery } from './web/url-secrets.ts'
export { conditionsFor, versionOf } from './web/versions.ts'
