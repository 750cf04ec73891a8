import { digest } from './entries.ts'

const FEED = 'feed:'

// A private feed's key is usually in its query, and ids appear in reports.
export const placeOf = (url: URL) => url.origin + url.pathname
export const nameOf = (url: URL) => `${placeOf(url)}${url.search && `#${digest(url.search)}`}`
export const feedId = (url: URL) => FEED + nameOf(url)
export const isFeedId = (id: string) => id.startsWith(FEED)
