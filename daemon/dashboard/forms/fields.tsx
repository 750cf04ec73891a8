import { createContext } from 'preact'
import { useContext, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { isRecord, type JsonSchema, mapValues } from '../../config/json-schema.ts'
import { Control, type ControlProps, jsonProblem } from './control.tsx'
import { Group, Labelled, ProblemAt } from './labels.tsx'
import { List } from './list.tsx'
import { isUnder, Problems, useProblems } from './problems.ts'

/** A form that cannot be edited leaves out what is not set. */
export const ReadOnly = createContext(false)

const orNothing = <T extends object>(value: T) =>
  Object.keys(value).length > 0 ? value : undefined

/**
 * A field for each property, the required ones first. With `more`, only the required, the `leading`
 * and those that were set when the form opened are shown; the rest are folded under that label.
 */
export function Properties({
  schema,
  value,
  inherited,
  path,
  onChange,
  more,
  leading = [],
}: ControlProps & { more?: string; leading?: string[] }) {
  const values = isRecord(value) ? value : {}
  const { properties = {}, required = [] } = schema
  const [upFront] = useState(() => new Set([...required, ...Object.keys(values), ...leading]))
  const readOnly = useContext(ReadOnly)
  const offered = Object.entries(properties)
    .filter(([key]) => !readOnly || key in values)
    .sort(([a], [b]) => Number(required.includes(b)) - Number(required.includes(a)))
  const details = useRef<HTMLDetailsElement>(null)
  const problems = useContext(Problems)
  const field = ([key, member]: [string, JsonSchema]) => (
    <Field
      key={key}
      schema={member}
      label={required.includes(key) ? `${key} *` : key}
      value={values[key]}
      inherited={Object(inherited)[key]}
      path={[...path, key]}
      onChange={(next) => onChange(orNothing(mapValues({ ...values, [key]: next }, (one) => one)))}
    />
  )
  const folded = offered.filter(([key]) => more && !upFront.has(key))
  const hasProblem = folded.some(([key]) =>
    problems.some((problem) => isUnder([...path, key], problem)),
  )
  useLayoutEffect(() => {
    if (hasProblem && details.current) details.current.open = true
  }, [hasProblem])
  return (
    <>
      <div class="fields">{offered.filter(([key]) => !more || upFront.has(key)).map(field)}</div>
      {folded.length > 0 && (
        <details ref={details}>
          <summary>
            {more} ({folded.length})
          </summary>
          <div class="fields">{folded.map(field)}</div>
        </details>
      )}
    </>
  )
}

/** A group with more than this many fields, such as `auth`, folds away those that only tune it. */
const MOST_UNFOLDED = 12

/** The input for any part of a schema. */
function Field({ label, ...props }: ControlProps & { label: string }) {
  const { schema, path, value, inherited, onChange } = props
  const { items, properties, description } = schema
  const found = useProblems(path, true)
  // A value such as `${AUTH}` in place of a whole group cannot be split into fields.
  const fitsGroup = [value ?? []].flat().every(isRecord)
  if (items?.properties && fitsGroup) {
    return (
      <Group label={label} hint={description} path={path}>
        <List
          path={path}
          value={[value ?? []].flat()}
          noun="one"
          blank={{}}
          onChange={(next) => onChange(orNothing(next as object))}
        >
          {(entry) => (
            <>
              <ProblemAt path={entry.path} />
              <Properties {...entry} schema={items} />
            </>
          )}
        </List>
      </Group>
    )
  }
  if (properties && fitsGroup) {
    const isLong = Object.keys(properties).length > MOST_UNFOLDED
    return (
      <Group label={label} hint={description} path={path}>
        {/* Setting one field replaces the connection's whole group, so nothing is inherited then. */}
        <Properties
          {...props}
          schema={label.endsWith('*') ? schema : { properties }}
          inherited={value === undefined ? inherited : undefined}
          more={isLong ? `More of ${path.at(-1)}` : undefined}
          leading={Object.keys(properties).filter((key) => !properties[key]?.tuning)}
        />
      </Group>
    )
  }
  return (
    <Labelled label={label} hint={description} problem={jsonProblem(schema, value) ?? found}>
      {(aria) => <Control {...aria} {...props} />}
    </Labelled>
  )
}
