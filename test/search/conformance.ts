import { createHash } from 'node:crypto'
import fc from 'fast-check'
import { mayRead } from 'trawld/sdk/search'
import { expect, test } from 'vitest'

export const DIMENSIONS = 4

const call = { signal: new AbortController().signal }
const filler = (count) => ' filler'.repeat(count)
const numbered = (count, make) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => make(at)))
/** A vector at an angle to the one that every query here has. */
const turned = (angle) => [Math.cos(angle), Math.sin(angle), 0, 0]
const near = (mode, jobs = ['j']) => ({ mode, vectors: [{ jobs, vector: turned(0) }] })
const modes = ['keyword', 'semantic', 'hybrid']

function upsertOf(name, content) {
  const record = {
    job: 'j',
    id: name,
    ...(typeof content === 'string' ? { text: content } : content),
  }
  const key = createHash('md5').update(`${record.job}/${record.part}/${record.id}`).digest('hex')
  return { op: 'upsert', key, ...record }
}

/**
 * What every output that can be searched must do. `create` gives an instance on an empty target,
 * with a `settle` that waits until writes can be found, where that is not at once.
 */
export function searchConformance(create, { typos = true } = {}) {
  async function open(documents) {
    const { output, settle } = await create()
    await output.generation(call)
    const write = async (changes) => {
      expect((await output.write(changes, call))?.failures ?? []).toEqual([])
      await settle?.()
    }
    const upserts = Object.entries(documents).map(([name, content]) => upsertOf(name, content))
    await write(upserts)
    const search = (text, more = {}) => output.search({ text, limit: 50, offset: 0, ...more }, call)
    const ids = async (text, more = {}) => (await search(text, more)).hits.map(({ id }) => id)
    const sorted = async (text, more = {}) => (await ids(text, more)).sort()
    return { output, upserts, write, settle, search, ids, sorted }
  }

  test('answers a question that has words which no record has', async () => {
    const { ids, search } = await open({
      reset: { title: 'Reset your password', text: 'Choose "Forgotten" on the sign-in page.' },
      policy: { title: 'Rules', text: 'A password has twelve letters. How long do I keep it?' },
      lunch: { title: 'Lunch', text: 'How do I get my lunch?' },
    })
    expect(await ids('How do I reset my password quickly?')).toEqual(['reset', 'policy'])
    expect((await search('passwords', { limit: 1 })).total).toBe(2)
    expect(await search('walrus')).toMatchObject({ hits: [], total: 0 })
  })

  test('searches titles, heading paths and file names', async () => {
    const { ids } = await open({
      title: { title: 'Heron', text: 'nothing' },
      path: { part: 0, text: 'Run it.', fields: { headings: ['Setup', 'Linux'] } },
      name: { url: 'file:///share/Boiler%20inspection_2024.pdf', text: 'Passed.' },
    })
    expect(await ids('heron')).toEqual(['title'])
    expect(await ids('linux setup')).toEqual(['path'])
    expect(await ids('boiler inspection')).toEqual(['name'])
  })

  test('puts exact matches first, and quotes demand a phrase', async () => {
    const { ids } = await open({
      scattered: `skip skip skip ${filler(20)} locked locked locked`,
      phrase: `${filler(100)} SKIP LOCKED`,
      half: 'skip',
      words: 'err conn reset. The conn was reset with an err, what does that mean?',
      identifier: `${filler(50)} ERR_CONN_RESET`,
      play: 'to be or not to be',
      other: 'not to be confused',
    })
    expect(await ids('skip locked')).toEqual(['phrase', 'scattered', 'half'])
    expect(await ids('skip locked', { limit: 1, offset: 1 })).toEqual(['scattered'])
    expect(await ids('"skip locked" reset')).toEqual(['phrase'])
    expect(await ids('"to be or not"')).toEqual(['play'])
    expect((await ids('ERR_CONN_RESET'))[0]).toBe('identifier')
    expect((await ids('what does ERR_CONN_RESET mean?'))[0]).toBe('identifier')
  })

  test.runIf(typos)('forgives a small typo, but not in quotes', async () => {
    const { ids } = await open({ a: 'the password', b: 'its configuration', c: 'other words' })
    expect(await ids('pasword')).toEqual(['a'])
    expect(await ids('passwrod')).toEqual(['a'])
    expect(await ids('"pasword"')).toEqual([])
  })

  test.runIf(typos)(
    'corrections give away no word of a document that the reader may not see',
    async () => {
      const acl = [{ allow: ['board'] }]
      const { search } = await open({
        a: 'the merger',
        b: { text: 'the mercer deal, secrets', acl },
      })
      const corrections = async (text) => (await search(text, { reader: ['ann'] })).corrections
      expect(await corrections('mercer')).toEqual({ mercer: 'merger' })
      expect(await corrections('secrtes')).toBeUndefined()
    },
  )

  test('knows the words of many scripts', async () => {
    const cases = [
      ['Les cafés', 'CAFE'],
      ['rows are locked', 'locks'],
      ['今日の東京の天気は晴れです', '東京'],
      ['使用PostgreSQL数据库', '数据'],
      ['서울에서 만나요', '서울'],
      ['Привет, мир', 'привет'],
      ['मेरा दिल', 'दिल'],
      ['गरम दाल', 'दाल'],
      ['ஒரு கல்', 'கல்'],
      ['என் கால்', 'கால்'],
      ['ภาษาไทยง่ายมาก', 'ไทย'],
      ['เดินในป่า', 'ป่า'],
      ['ปาก้อนหิน', 'หิน'],
      ['كَتَبَ الولد', 'كتب'],
      ['مدرسة جديدة', 'مَدْرَسَة'],
      ['שָׁלוֹם עולם', 'שלום'],
    ]
    const { ids } = await open(numbered(cases.length, (at) => [`n${at}`, cases[at][0]]))
    for (const [at, [, query]] of cases.entries())
      expect(await ids(query), query).toEqual([`n${at}`])
  })

  test('takes any query for words', async () => {
    const { ids, search } = await open({ a: 'cats or dogs near title', b: 'cats' })
    const queries = [
      'cats OR dogs',
      'NEAR (cats dogs)',
      'title: -cats*',
      '"dogs',
      "{!lucene}dogs'--",
    ]
    for (const query of queries) expect((await ids(query))[0], query).toBe('a')
    expect(await ids(' *:* "" ')).toEqual([])
    await expect(ids('a'.repeat(1001))).rejects.toThrow('at most 1000 characters')

    const piece = fc.oneof(
      fc.constantFrom(
        ...'" \' ( ) * : ^ + - , \\ $ & | ! \0 \ud800 AND NOT cats 東'.split(' '),
        ' ',
      ),
      fc.string({ unit: 'binary', maxLength: 3 }),
    )
    const findsOnlyWhatIsThere = fc.asyncProperty(fc.array(piece), async (pieces) => {
      for (const hit of (await search(pieces.join(''))).hits) expect(hit.text).toMatch(/^cats/)
    })
    await fc.assert(findsOnlyWhatIsThere, { seed: 1, numRuns: 100 })
  })

  test('gives a hit all that a prompt needs', async () => {
    const source = { url: 'https://example.org/a', title: 'Guide', mimeType: 'text/html' }
    const modified = '2026-03-04T05:06:07.000Z'
    const place = { citation: 'https://example.org/a#linux', headings: ['Setup', 'Linux'] }
    const text = '## Linux\n\nRun the installer.'
    const { search } = await open({
      part: { ...source, part: 2, modified, text, fields: { ...place, author: 'Ada' } },
      whole: {
        url: 'https://example.org/b',
        // A page's own are all of its headings.
        fields: { headings: ['Birds', 'Waders', 'Owls'] },
        text: `# Birds\n\n${filler(200)}\n\n## Waders\n\nThe heron stands.${filler(60)}\n\n## Owls\n\n${filler(200)}`,
      },
    })
    const [part] = (await search('installer')).hits
    expect(part).toMatchObject({
      job: 'j',
      id: 'part',
      part: 2,
      ...source,
      ...place,
      modified,
      text,
    })
    expect(part).toMatchObject({ snippet: 'Run the installer.', highlights: [[8, 17]] })
    expect(part.fields).toEqual({ author: 'Ada' })
    expect((await search('heron')).hits).toMatchObject([
      {
        text: `## Waders\n\nThe heron stands.${filler(60)}`,
        headings: ['Birds', 'Waders'],
        citation: 'https://example.org/b',
      },
    ])
  })

  test.each(modes)('gives one hit for a document, and one for equal texts (%s)', async (mode) => {
    const { sorted, search } = await open({
      ...numbered(300, (part) => [
        `long${part}`,
        { id: 'long', part, text: `heron heron ${part}`, vector: turned(part / 1000) },
      ]),
      copy: { text: 'a heron', vector: turned(1) },
      twin: { text: 'a heron', vector: turned(1) },
    })
    expect(await search('heron', near(mode))).toMatchObject({ hits: { length: 2 }, total: 3 })
    const all = { ...near(mode), duplicates: true, perDocument: 2 }
    expect(await sorted('heron', all)).toEqual(['copy', 'long', 'long', 'twin'])
  })

  test('ranks by meaning, and fuses that with words', async () => {
    const { ids } = await open({
      both: { text: 'a car for sale', vector: turned(0.2) },
      meaning: { text: 'an automobile', vector: turned(0.1) },
      word: { text: 'the car of a list', vector: turned(1.4) },
      neither: { text: 'a heron', vector: turned(1.5) },
      plain: { job: 'plain', text: 'car park' },
    })
    expect(await ids('car', near('semantic'))).toEqual(['meaning', 'both', 'word', 'neither'])
    const hybrid = await ids('car', near('hybrid'))
    expect(hybrid.slice(0, 2).sort()).toEqual(['both', 'plain'])
    expect(hybrid.slice(2, 4).sort()).toEqual(['meaning', 'word'])
    expect(await ids('"car of"', near('hybrid'))).toEqual(['word'])
    expect(await ids('"car of"', near('semantic'))).toEqual(['word'])
  })

  test.each(modes)('applies permissions and filters before it cuts (%s)', async (mode) => {
    const others = Array.from({ length: 1999 }, (_, at) => `cn=group ${at},dc="example"`)
    const { ids } = await open({
      ...numbered(700, (at) => [
        `secret${at}`,
        { text: `heron heron ${at}`, vector: turned(at / 1e4), acl: [{ allow: ['boss'] }] },
      ]),
      ...numbered(12, (at) => [
        `mine${at}`,
        {
          text: `heron ${at}${filler(30)}`,
          vector: turned(1 + at / 50),
          acl: [{ allow: ['ann'] }],
          fields: { team: 'red' },
        },
      ]),
    })
    const filter = [{ field: 'fields.team', anyOf: ['red'] }]
    for (const narrowing of [{ reader: [...others, 'ann'] }, { filter }]) {
      const found = await ids('heron', { ...near(mode), ...narrowing, limit: 10 })
      expect(found).toEqual(Array(10).fill(expect.stringMatching(/^mine/)))
    }
  })

  test('shows each reader just what each level of an acl allows', async () => {
    const name = fc.constantFrom('ann', 'Ann', 'a b', 'x,y', '*', '"', 'DOM\\staff')
    const names = fc.uniqueArray(name, { maxLength: 3 })
    const level = fc.record(
      { allow: names, deny: names },
      { requiredKeys: [], noNullPrototype: true },
    )
    const acls = fc.sample(fc.array(level, { minLength: 1, maxLength: 3 }), {
      seed: 1,
      numRuns: 45,
    })
    const { sorted, upserts, search } = await open({
      open: { text: 'word', vector: turned(1) },
      ...numbered(acls.length, (at) => [
        `n${at}`,
        { text: `word ${at}`, vector: turned(1), acl: acls[at] },
      ]),
    })
    const readers = fc.sample(fc.uniqueArray(name), { seed: 2, numRuns: 12 })
    for (const who of [{}, { reader: [] }, ...readers.map((reader) => ({ reader }))]) {
      const allowed = upserts.filter(({ acl }) => mayRead(who)(acl)).map(({ id }) => id)
      for (const mode of modes) {
        expect(await sorted('word', { ...who, ...near(mode) })).toEqual(allowed.sort())
      }
      expect((await search('word', who)).total).toBe(allowed.length)
    }
    expect(await sorted('word', { reader: [], openOnly: true })).toEqual(['open'])
  })

  test('narrows to jobs, and by fields, type and date', async () => {
    const { sorted } = await open({
      a: {
        text: 'word a',
        mimeType: 'application/pdf',
        modified: '2025-06-01T00:00:00.000Z',
        fields: { tags: ['x', 'y z'], pages: 9 },
      },
      b: {
        text: 'word b',
        mimeType: 'text/html; charset=utf-8',
        modified: '2026-06-01T00:00:00.000Z',
        fields: { tags: ['y'], pages: 10 },
      },
      c: { job: 'other', text: 'word c' },
    })
    const where = (...filter) => sorted('word', { filter })
    expect(await sorted('word', { jobs: ['other'], job: 'other' })).toEqual(['c'])
    expect(await sorted('word', { exceptJobs: ['other', 'absent'] })).toEqual(['a', 'b'])
    expect(await where({ field: 'mimeType', anyOf: ['text/html'] })).toEqual(['b'])
    expect(await where({ field: 'modified', gte: '2026-01-01T00:00:00.000Z' })).toEqual(['b'])
    expect(await where({ field: 'fields.tags', anyOf: ['y z', 'w'] })).toEqual(['a'])
    expect(await where({ field: 'fields.tags', noneOf: ['x'] })).toEqual(['b', 'c'])
    expect(await where({ field: 'fields.pages', anyOf: ['10'] })).toEqual(['b'])
    expect(await where({ field: 'fields.pages', lt: 10 })).toEqual(['a'])
    expect(
      await where({ field: 'fields.pages', gt: 1 }, { field: 'fields.tags', anyOf: ['y'] }),
    ).toEqual(['b'])
    expect(await where({ field: `fields.no' such"`, anyOf: ['x'] })).toEqual([])
  })

  test('pages without a gap or a repeat', async () => {
    const { ids } = await open(numbered(130, (at) => [`n${at}`, `heron ${at}${filler(at % 40)}`]))
    const pages = [0, 50, 100].map((offset) => ids('heron', { offset }))
    expect(new Set((await Promise.all(pages)).flat()).size).toBe(130)
  })

  test('forgets what was rewritten or deleted, and shuts what was hidden', async () => {
    const { output, upserts, write, settle, sorted } = await open({
      a: 'heron a',
      b: 'heron b',
      c: 'heron c',
    })
    const [, b, c] = upserts.map(({ key, job, id }) => ({ key, job, id }))
    await write([upsertOf('a', 'walrus'), { op: 'delete', ...b }])
    expect(await sorted('heron')).toEqual(['c'])
    expect(await sorted('walrus')).toEqual(['a'])
    if (!output.hide) return
    await output.hide([c], call)
    await settle?.()
    expect(await sorted('heron', { reader: ['ann'] })).toEqual([])
  })

  test('reads a document back, with its permissions', async () => {
    const acl = [{ allow: ['ann'], deny: ['eve'] }, { deny: ['bob'] }]
    const text = `# One\n\n${filler(400).trim()}\n\n# Two\n\nThe end.`
    const { output } = await open({
      second: { id: 'a "b"', part: 1, text: 'second', acl, fields: { page: 2 } },
      first: { id: 'a "b"', part: 0, text: 'first', acl },
      whole: { title: 'Whole', text },
      namesake: { id: 'whole', job: 'other', text: 'no' },
    })
    const parts = await output.read({ job: 'j', id: 'a "b"' }, call)
    expect(parts.sort((a, b) => a.part - b.part)).toMatchObject([
      { part: 0, text: 'first', acl },
      { part: 1, text: 'second', acl, fields: { page: 2 } },
    ])
    expect(await output.read({ job: 'j', id: 'whole' }, call)).toMatchObject([
      { title: 'Whole', text },
    ])
    expect(await output.read({ job: 'j', id: 'absent' }, call)).toEqual([])
  })
}
