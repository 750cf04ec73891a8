import { useContext, useRef } from 'preact/hooks'
import type { PluginKind } from 'trawld/sdk'
import type { FieldProps } from './control.tsx'
import { Properties, ReadOnly } from './fields.tsx'
import { Group, Labelled } from './labels.tsx'
import { List } from './list.tsx'
import { useProblems } from './problems.ts'
import {
  connectionFor,
  optionsSchema,
  pluginFor,
  type Step,
  stepsIn,
  type Usable,
} from './steps.ts'

interface Props<Value> extends FieldProps<Value> {
  kind: PluginKind
  usable: Usable
}

/** A choice of plugin or connection, and the form that its schema gives. */
export function StepField({ kind, usable, value, path, onChange }: Props<Step>) {
  const { use, transformations, ...options } = value
  const plugin = pluginFor(use, kind, usable)
  const plugins = usable.plugins.filter((one) => one.kind === kind).map(({ name }) => name)
  const connections = usable.connections
    .map(({ name }) => name)
    .filter((name) => pluginFor(name, kind, usable))
  const isConnection = connections.includes(use)
  const found = useProblems(path, false) + useProblems([...path, 'use'], false)
  const problem = found && !use ? `choose the ${kind}` : found
  const schema = plugin && optionsSchema(plugin)
  const readOnly = useContext(ReadOnly)
  // A repository's first two options say where it is, so they show even if neither is required.
  const leading = Object.keys(schema?.properties ?? {}).slice(
    0,
    kind === 'repository' && !isConnection ? 2 : 0,
  )
  const optionsByPlugin = useRef(new Map<string, object>()).current
  const choose = (next: string) => {
    optionsByPlugin.set(use, options)
    onChange({ use: next, ...optionsByPlugin.get(next), transformations })
  }
  const choices = (label: string, names: string[]) =>
    names.length > 0 && (
      <optgroup label={label}>
        {names.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </optgroup>
    )
  return (
    <div class="step-field">
      <div>
        <Labelled label={`${kind} plugin`} hint={plugin?.description} problem={problem}>
          {(aria) => (
            <select
              {...aria}
              value={use}
              name={[...path, 'use'].join('.')}
              onChange={(event) => choose(event.currentTarget.value)}
            >
              {!plugin && <option value={use}>{use || 'Choose one'}</option>}
              {choices('Connections', connections)}
              {choices('Plugins', plugins)}
            </select>
          )}
        </Labelled>
      </div>
      <div>
        {schema && (
          <Properties
            key={use}
            schema={isConnection ? { ...schema, required: [] } : schema}
            more={isConnection ? "Override the connection's options" : 'More options'}
            leading={leading}
            value={options}
            inherited={connectionFor(use, usable)}
            path={path}
            onChange={(next) => onChange({ use, ...(next as object), transformations })}
          />
        )}
        {kind === 'output' && (!readOnly || transformations !== undefined) && (
          <details open={transformations !== undefined || undefined}>
            <summary>Transformations for this output alone</summary>
            <StepList
              label="Before this output"
              kind="transformation"
              usable={usable}
              value={transformations}
              path={[...path, 'transformations']}
              onChange={(next) => onChange({ ...value, transformations: next })}
            />
          </details>
        )}
      </div>
    </div>
  )
}

export function StepList({
  label,
  kind,
  usable,
  value,
  ...props
}: Props<unknown> & { label: string }) {
  const readOnly = useContext(ReadOnly)
  const isSingle = kind === 'authority'
  if (readOnly && stepsIn(value).length === 0) return null
  return (
    <Group label={label} path={isSingle ? undefined : props.path}>
      <List {...props} isSingle={isSingle} value={stepsIn(value)} noun={kind} blank={{ use: '' }}>
        {(entry) => <StepField {...entry} kind={kind} usable={usable} />}
      </List>
    </Group>
  )
}
