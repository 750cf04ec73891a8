import { type JsonSchema, mapValues } from '../../config/json-schema.ts'
import type { JobView } from '../../reports/job-view.ts'
import { useDraft } from '../forms/draft.ts'
import { Editor } from '../forms/editor.tsx'
import { Properties } from '../forms/fields.tsx'
import { Group } from '../forms/labels.tsx'
import { Preview } from '../forms/preview.tsx'
import { StepField, StepList } from '../forms/step-field.tsx'
import { defaultSteps, stepsIn, type Usable, useUsable } from '../forms/steps.ts'
import { dryRun } from '../forms/trials.tsx'
import { useLive } from '../live.ts'
import { Loaded } from '../parts/basics.tsx'
import { jobPath } from '../paths.ts'

interface OpenApi {
  paths: Record<
    string,
    { put?: { requestBody: { content: Record<string, { schema: JsonSchema }> } } }
  >
}

export const newJobKey = (use: string) => `new job ${use}`

type Definition = Record<string, unknown>

/** With the default steps, and each schedule in the long form that has fields. */
function open(stored: unknown): Definition {
  const definition: Definition = { ...defaultSteps, ...Object(stored) }
  const schedules = [definition.schedule ?? []].flat()
  const schedule = schedules.map((one) => (typeof one === 'string' ? { cron: one } : one))
  return mapValues(
    { ...definition, schedule: schedule.length > 0 ? schedule : undefined },
    (value) => value,
  )
}

interface Props {
  job?: JobView
  /** For a new job: its repository. */
  use?: string
}

function Form({ job, use = '', usable, schema }: Props & { usable: Usable; schema: JsonSchema }) {
  const saved = {
    name: job?.name ?? '',
    definition: open(job?.definition ?? { repository: use }),
    version: job?.version ?? 'new',
  }
  const isReadOnly = job?.origin === 'file'
  const draft = useDraft(job ? `job ${job.origin} ${job.name}` : newJobKey(use), saved, usable)
  const { definition } = draft
  const settings = mapValues(schema.properties ?? {}, (one, key) =>
    key in defaultSteps ? undefined : one,
  )
  const member = (key: string) => ({
    usable,
    value: definition[key],
    path: [key],
    onChange: (value: unknown) => draft.change({ definition: { ...definition, [key]: value } }),
  })
  const preview = (
    <Preview
      path={jobPath(job?.name ?? 'unnamed')}
      definition={isReadOnly ? undefined : definition}
    />
  )
  return (
    <Editor
      pathOf={jobPath}
      saved={job}
      draft={draft}
      open={open}
      trials={{ 'Dry run': dryRun }}
      extra={preview}
    >
      <Group label="Repository">
        <StepField
          {...member('repository')}
          value={stepsIn(definition.repository)[0] ?? { use: '' }}
          kind="repository"
        />
      </Group>
      <StepList {...member('transformations')} label="Transformations" kind="transformation" />
      <StepList {...member('outputs')} label="Outputs" kind="output" />
      <StepList {...member('notifications')} label="Notifications" kind="notification" />
      <StepList
        {...member('authority')}
        onChange={(steps) => member('authority').onChange(stepsIn(steps)[0])}
        label="Authority"
        kind="authority"
      />
      <Group label="Settings">
        <Properties
          schema={{ properties: settings }}
          more="Schedule, limits and more"
          value={definition}
          path={[]}
          onChange={(next) => draft.change({ definition: Object(next) })}
        />
      </Group>
    </Editor>
  )
}

export function JobForm({ job, use }: Props) {
  const usable = useUsable()
  const openApi = useLive<OpenApi>('/openapi.json')
  const { content } = openApi.data?.paths['/api/v1/jobs/{name}']?.put?.requestBody ?? {}
  const schema = content?.['application/json']?.schema ?? {}
  return (
    <Loaded from={openApi.data ? usable : { error: openApi.error }}>
      {(data) => <Form key={job?.origin} job={job} use={use} usable={data} schema={schema} />}
    </Loaded>
  )
}
