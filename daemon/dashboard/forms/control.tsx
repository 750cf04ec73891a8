import { useState } from 'preact/hooks'
import { alternatives, type JsonSchema } from '../../config/json-schema.ts'
import type { Path } from '../../config/problems.ts'

// The daemon reads what is typed as it would a file, placeholders and all, so little is checked here.

export interface FieldProps<Value = unknown> {
  value: Value
  path: Path
  onChange(value: unknown): void
}

export interface ControlProps extends FieldProps {
  schema: JsonSchema
  /** What applies while it is empty, if that comes from a connection. */
  inherited?: unknown
}

interface LinesProps {
  value: unknown
  write(value: unknown): string
  read(text: string): unknown
  onChange(value: unknown): void
  placeholder?: string
  class?: string
}

/** A text area that keeps the user's own spacing, until `value` is changed from outside. */
function Lines({ value, write, read, onChange, ...rest }: LinesProps) {
  const [typed, setTyped] = useState<string>()
  const meaningOf = (text: string) => (text.trim() ? read(text) : undefined)
  const holds = typed !== undefined && JSON.stringify(meaningOf(typed)) === JSON.stringify(value)
  const text = holds ? typed : write(value)
  const type = (next: string) => {
    setTyped(next)
    onChange(meaningOf(next))
  }
  return (
    <textarea
      {...rest}
      rows={Math.max(text.split('\n').length, 2)}
      value={text}
      onInput={(event) => type(event.currentTarget.value)}
    />
  )
}

const typesOf = (schema: JsonSchema) =>
  new Set(alternatives([schema]).flatMap(({ type }) => type ?? []))

const isPlainList = ({ type, items }: JsonSchema) =>
  type === 'array' && items?.type !== 'object' && !items?.anyOf

function takesJson(schema: JsonSchema): boolean {
  const types = typesOf(schema)
  return !isPlainList(schema) && (types.has('object') || types.has('array') || types.size === 0)
}

/** Invalid JSON is kept as text, since it may be a placeholder or a plain word. */
function fromJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}

const toJson = (value: unknown) =>
  typeof value === 'string' && fromJson(value) === value ? value : (JSON.stringify(value) ?? '')

/** Reports broken JSON here, since the daemon would see only text where it expects an object. */
export function jsonProblem(schema: JsonSchema, value: unknown): string | undefined {
  if (!takesJson(schema) || typeof value !== 'string' || !/^\s*[[{]/.test(value)) return undefined
  return 'this is not valid JSON yet: put names and text in "straight double quotes", with commas between'
}

const fromLines = (text: string) =>
  text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean)

const toLines = (value: unknown) => [value ?? []].flat().join('\n')

function Select({
  choices,
  usual,
  value,
  onChange,
  ...rest
}: Omit<FieldProps, 'path'> & { choices: unknown[]; usual: string }) {
  const all = [...new Set([...choices, value ?? choices[0]].map(String))]
  return (
    <select
      {...rest}
      value={String(value ?? '')}
      onChange={(event) =>
        onChange(choices.find((choice) => String(choice) === event.currentTarget.value))
      }
    >
      <option value="">{usual}</option>
      {all.map((choice) => (
        <option key={choice}>{choice}</option>
      ))}
    </select>
  )
}

export function Control({ schema, inherited, path, ...given }: ControlProps) {
  const props = { ...given, name: path.join('.') }
  const { value, onChange } = props
  const usual = inherited ?? schema.default
  // An input would drop the line breaks of, say, a query.
  const hasLines = typeof value === 'string' && value.includes('\n')
  const [isTall, setTall] = useState(hasLines)
  const choices = schema.enum ?? (schema.type === 'boolean' ? [true, false] : undefined)
  if (choices) {
    const source = inherited === undefined ? 'default' : 'from the connection'
    return (
      <Select
        {...props}
        choices={choices}
        usual={usual === undefined ? '' : `${usual} (${source})`}
      />
    )
  }
  if (isPlainList(schema)) {
    const placeholder = toLines(inherited) || 'One on each line'
    return <Lines {...props} placeholder={placeholder} read={fromLines} write={toLines} />
  }
  if (takesJson(schema)) {
    const example = schema.type === 'object' ? '{ "name": "value" }' : 'JSON'
    const placeholder = toJson(inherited) || example
    return (
      <Lines {...props} class="code" placeholder={placeholder} read={fromJson} write={toJson} />
    )
  }
  if (isTall) return <Lines {...props} read={(text) => text} write={(text) => String(text ?? '')} />

  const types = typesOf(schema)
  const isNumeric = types.has('integer') || types.has('number')
  const read = (text: string) =>
    isNumeric && String(Number(text)) === text && Number.isFinite(Number(text))
      ? Number(text)
      : text || undefined
  const isHidden =
    alternatives([schema]).some(({ secret }) => secret) && !String(value).startsWith('${')
  const keepLines = (event: ClipboardEvent) => {
    const pasted = event.clipboardData?.getData('text').trim() ?? ''
    if (!pasted.includes('\n')) return
    event.preventDefault()
    setTall(!isHidden)
    onChange(pasted)
  }
  const input = {
    ...props,
    onChange: undefined,
    value: String(value ?? ''),
    placeholder: String(usual ?? ''),
    onInput: (event: Event) => onChange(read((event.currentTarget as HTMLInputElement).value)),
    onPaste: keepLines,
  }
  return isHidden ? (
    <input
      {...input}
      type="password"
      autocomplete="new-password"
      onFocus={(event) => event.currentTarget.select()}
    />
  ) : (
    <input {...input} type="text" />
  )
}
