import { defaultSteps, type Step, stepsIn } from '../forms/steps.ts'

function Box({
  step: { use, transformations: _, ...options },
  kind,
}: {
  step: Step
  kind: string
}) {
  const [detail] = Object.values(options)
    .flat()
    .filter((value) => typeof value === 'string')
  return (
    <li class={`step ${kind}`}>
      <small>{kind}</small>
      <b>{use}</b>
      {detail && <span title={detail}>{detail}</span>}
    </li>
  )
}

const boxes = (steps: Step[], kind: string) =>
  steps.map((step, index) => <Box key={index} step={step} kind={kind} />)

/** A job's steps from left to right, with a branch for each output. */
export function Pipeline({ definition }: { definition: Record<string, unknown> }) {
  return (
    <ol class="pipeline">
      {boxes(stepsIn(definition.repository), 'repository')}
      {boxes(stepsIn(definition.transformations ?? defaultSteps.transformations), 'transformation')}
      <li class="branches">
        {stepsIn(definition.outputs ?? defaultSteps.outputs).map((output, index) => (
          <ol key={index}>
            {boxes(stepsIn(output.transformations), 'transformation')}
            <Box step={output} kind="output" />
          </ol>
        ))}
      </li>
    </ol>
  )
}
