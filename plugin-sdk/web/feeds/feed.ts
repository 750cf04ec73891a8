/** Text that a feed gives either as HTML or as it is. */
export interface FeedText {
  value?: string
  isHtml: boolean
  /** The address that its relative links start from. */
  base: string
}

/** An entry, in the terms that all feed formats share. Addresses are absolute, and dates ISO 8601. */
export interface FeedEntry {
  guid?: string
  url?: string
  title?: FeedText
  /** The fullest text that it has. */
  content?: FeedText
  published?: string
  modified?: string
  language?: string
  authors?: string[]
  tags?: string[]
  publisher?: string
  /** The address of its audio, video or other file, and that file's length in seconds. */
  enclosure?: string
  duration?: number
  season?: number
  episode?: number
}

/** One document of an RSS, Atom or JSON feed. */
export interface Feed {
  format: 'rss' | 'rdf' | 'atom' | 'json'
  title?: string
  entries: FeedEntry[]
  /** The documents that have the rest of its entries (RFC 5005). */
  olderPages: string[]
  /** It says that it is an archive, whose entries do not change. */
  isArchive: boolean
}
