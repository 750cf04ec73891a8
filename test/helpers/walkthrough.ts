import { chmodSync, readFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { marked } from 'marked'
import { expect, onTestFinished } from 'vitest'
import { builtPath, packageRoot } from '../../daemon/installation.ts'
import { project } from './drop-ins.ts'
import type { Project } from './project.ts'

/** A command with what the page shows of its output, or a block that writes or edits a file. */
interface Step {
  name: string
  kind: 'command' | 'file' | 'edit'
  lines: string[]
}

const OMITTED = '…'

function stepsOfBlock(language: string, text: string): Step[] {
  if (language === 'sh') {
    const commands = text.split('\n').filter(Boolean)
    return commands.map((name) => ({ name, kind: 'command', lines: [OMITTED] }))
  }
  if (language === 'console') {
    const [, ...commands] = text.split(/^\$ /m)
    return commands.map((command) => {
      const [name, ...lines] = command.trimEnd().split('\n')
      return { name, kind: 'command', lines }
    })
  }
  const [first, ...lines] = text.split('\n')
  const name = /^(?:#|\/\/) (\S+)$/.exec(first)?.[1]
  if (!name) throw new Error(`a ${language} block must start with a comment that names its file`)
  return [{ name, kind: language === 'diff' ? 'edit' : 'file', lines }]
}

/** Each run of lines between two "…" is one replacement. */
function applyEdit(text: string, lines: string[]): string {
  let edited = text
  for (const hunk of lines.join('\n').split(`\n${OMITTED}\n`)) {
    const without = (mark: string) =>
      hunk
        .split('\n')
        .filter((line) => !line.startsWith(mark))
        .map((line) => `${line.slice(1)}\n`)
        .join('')
    expect(edited).toContain(without('+'))
    edited = edited.replace(without('+'), () => without('-'))
  }
  return edited
}

/** Leaves out what differs between runs: times of under an hour, and the widths of columns. */
const steady = (text: string) =>
  text
    .replace(/\b\d+(\.\d+)?(ms|s|m)\b( \d+s\b)?/g, 'TIME')
    .replace(/(?<=\S) +/g, ' ')
    .replace(/\n+/g, '\n')
    .trim()

/** All of the output must be shown, but for where the page has "…". */
function expectShown(printed: string, { name, lines }: Step): void {
  const pieces = steady(lines.join('\n')).split(OMITTED)
  const escaped = pieces.map((piece) => piece.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
  const pattern = new RegExp(`^${escaped.join('.*')}$`, 's')
  expect(steady(printed), `${name} printed:\n${printed}\n`).toMatch(pattern)
}

export const readPage = (path: string) => readFileSync(join(packageRoot, path), 'utf8')

/**
 * Does what a page's code blocks say, in an empty folder.
 *
 * - `sh` has commands, which must succeed.
 * - `console` has commands after "$ ", each followed by its standard output.
 * - Any other block starts with a comment that names a file. `diff` edits it, and the rest write it.
 *
 * `swaps` replaces the page's example addresses, in its commands, files and output alike.
 */
export class Walkthrough {
  readonly here: Project = project()
  /** Set by `trawld serve`, which is left running on a free port. */
  daemon: Awaited<ReturnType<Project['serve']>> | undefined
  readonly #steps: Step[] = []
  readonly #programs = project()

  constructor(markdown: string, swaps: Record<string, string> = {}) {
    let swapped = markdown
    for (const [example, real] of Object.entries(swaps)) {
      expect(swapped).toContain(example)
      swapped = swapped.replaceAll(example, () => real)
    }
    marked.walkTokens(marked.lexer(swapped), (token) => {
      if (token.type === 'code') this.#steps.push(...stepsOfBlock(token.lang, token.text))
    })
    this.#addProgram(
      'trawld',
      `exec "${process.execPath}" "${builtPath('daemon/cli/main.js')}" "$@"`,
    )
    // It only notes its arguments, for `assistant()`.
    this.#addProgram('claude', `printf '%s\\n' "$@" > "${this.#programs.path('arguments')}"`)
    this.here.env = { PATH: `${this.#programs.dir}${delimiter}${process.env.PATH}`, NO_COLOR: '1' }
  }

  /** Takes the steps up to and including the next command or file whose name starts so. */
  async through(start: string): Promise<void> {
    const last = this.#steps.findIndex(({ name }) => name.startsWith(start))
    if (last < 0) throw new Error(`the rest of the page has no step "${start}"`)
    for (const step of this.#steps.splice(0, last + 1)) await this.#take(step)
  }

  async finish(): Promise<void> {
    for (const step of this.#steps.splice(0)) await this.#take(step)
  }

  /** An MCP client of the command that `claude mcp add` was given, started in another folder. */
  async assistant(): Promise<Client> {
    const given = this.#programs.read('arguments').trimEnd().split('\n')
    expect(given.slice(0, 4)).toEqual(['mcp', 'add', expect.any(String), '--'])
    const [command, ...args] = given.slice(4)
    const client = new Client({ name: 'walkthrough', version: '1' })
    onTestFinished(() => client.close())
    const env = { ...process.env, ...this.here.env }
    await client.connect(new StdioClientTransport({ command, args, env, cwd: tmpdir() }))
    return client
  }

  #addProgram(name: string, script: string): void {
    this.#programs.write({ [name]: `#!/bin/sh\n${script}\n` })
    chmodSync(this.#programs.path(name), 0o755)
  }

  async #take(step: Step): Promise<void> {
    const { name, kind, lines } = step
    if (kind === 'file') this.here.write({ [name]: `${lines.join('\n')}\n` })
    else if (kind === 'edit') this.here.write({ [name]: applyEdit(this.here.read(name), lines) })
    else if (name === 'trawld serve') this.daemon = await this.here.serve()
    else {
      const running = this.here.start('sh', ['-c', name])
      expect(await running.code, `${name}\n${running.stdout}${running.stderr}`).toBe(0)
      expectShown(running.stdout, step)
    }
  }
}
