import { z } from 'zod'
import { pathOptions } from '../content/path-rules.ts'
import { maxSizeOption } from '../content/sizes.ts'

/** The options that `createDriveRepository` reads, to spread into a plugin's `config`. */
export const driveOptions = {
  acl: z
    .boolean()
    .default(true)
    .describe("Gives each document its file's permissions. Without them, anyone may find it."),
  ...pathOptions,
  maxSize: maxSizeOption('files'),
}

export type DriveOptions = z.output<z.ZodObject<typeof driveOptions>>

/** Who may read a file, and who may read its comments, by the names that an authority gives. */
export interface Access {
  readers: string[]
  commenters?: string[]
}

/** A file or a folder, as the service describes it. */
export interface Entry {
  id: string
  name: string
  parent?: string
  isFolder: boolean
  /** Changes whenever the content or the comments do. */
  version?: string
  size?: number
  url?: string
  modified?: string
  mimeType?: string
  author?: string
  /** Its permissions, if they came with it. */
  access?: Access
  /** Set if a listing says that its permissions are its parent's. */
  inherits?: boolean
}

/** Something that has left a drive. The service may no longer say what it was. */
export interface Removal {
  id: string
  removed: true
  isFolder?: boolean
}

/** A page of a listing, or of the changes since a cursor. An id may repeat, and its last entry counts. */
export interface Page {
  entries: (Entry | Removal)[]
  /** Where later changes begin. The last page must have it. */
  cursor?: string
}

/** Why a file cannot be downloaded. With a `warning`, it does have text. */
export interface NoContent {
  reason: string
  warning?: string
}

/** One tree of files, with a feed of its own. */
export interface Drive {
  /** Starts the ids of its items. It has no slash. */
  key: string
  /** Starts the paths of its files. */
  name: string
  rootId: string
  list(): AsyncIterable<Page>
  /** Throws `CursorExpired` if the service no longer takes the cursor. */
  changes(cursor: string): AsyncIterable<Page>
  /** Gives nothing for an entry that is not in this drive. */
  find(id: string): Promise<Entry | undefined>
  /** The permissions in effect, inherited ones included. */
  access(id: string): Promise<Access>
  download(file: Entry): Promise<Blob | NoContent>
  /** A file's comments as one text, which is empty if it has none. */
  comments?(file: Entry): Promise<string>
}
