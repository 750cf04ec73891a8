// What any output needs to answer a search, so that all of them answer alike.
export { meets, valueIn } from './conditions.ts'
export { type Passage, passagesOf } from './passages.ts'
export { mayRead } from './permissions.ts'
export { type ParsedQuery, parseQuery, type QueryWord } from './query.ts'
export { answerSearch, type Candidate, type Depth, type Rankers } from './ranking.ts'
export { cachedTerms } from './term-cache.ts'
export { isCorrectable, respellingsOf } from './typos.ts'
export { fileNameOf, fold, termOf, wordsOf } from './words.ts'
