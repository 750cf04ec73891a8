import { type PluginDefinition, SDK_VERSION, z } from 'trawld/sdk'
import { pluginKinds } from '../../../plugin-sdk/kinds.ts'
import { plainMessage, problemsOf, suggestion } from '../../config/problems.ts'
import { namePattern, throttleSchema } from '../../config/values.ts'
import type { OptionProblem, PluginDescription, Step } from '../protocol.ts'
import { NO_PLUGIN } from '../protocol.ts'
import type { HostContext } from './host-context.ts'

const declared = z.object({
  kind: z.enum(pluginKinds),
  name: z.string().regex(namePattern, 'use letters, digits, "-" and "_"'),
  description: z.string().optional(),
  revision: z.union([z.number(), z.string()]).optional(),
  local: z.boolean().optional(),
  concurrency: z.int().positive().optional(),
  throttles: z.array(throttleSchema).optional(),
  maxHops: z.int().nonnegative().optional(),
  reportsDeletions: z.boolean().optional(),
  weakLinks: z.boolean().optional(),
  parallel: z.boolean().optional(),
  takesBlocks: z.boolean().optional(),
})

const definitionKeys = [...Object.keys(declared.shape), 'sdk', 'config', 'create']

export function definitionsIn(exported: unknown): PluginDefinition[] {
  const definitions = [exported].flat().map((value) => Object(value) as PluginDefinition)
  if (definitions.length === 0 || definitions.some(({ kind }) => !kind)) {
    const definers =
      'defineRepository, defineTransformation, defineOutput, defineNotification or defineAuthority'
    throw new Error(`${NO_PLUGIN} ${definers}`)
  }
  return definitions
}

export function describe(definition: PluginDefinition): PluginDescription {
  const { name, sdk, create, config = z.object({}) } = definition
  if (sdk > SDK_VERSION) {
    throw new Error(
      `${name} needs SDK version ${sdk}, and this trawld has ${SDK_VERSION}; upgrade trawld`,
    )
  }
  const stray = Object.keys(definition).find((key) => !definitionKeys.includes(key))
  if (stray) {
    throw new Error(`bad definition: unknown key "${stray}"; ${suggestion(stray, definitionKeys)}`)
  }
  const parsed = declared.safeParse(definition)
  if (!parsed.success) throw new Error(`bad definition: ${firstProblem(parsed.error)}`)
  if (typeof create !== 'function') throw new Error(`${name} has no create function`)
  if (!(config instanceof z.ZodType)) {
    throw new Error(`the config of ${name} must be z.object({ … })`)
  }
  return {
    ...parsed.data,
    configSchema: z.toJSONSchema(config, { io: 'input', unrepresentable: 'any' }),
  }
}

export function firstProblem({ issues: [issue] }: z.ZodError): string {
  return [issue?.path.join('.'), issue?.message].filter(Boolean).join(': ')
}

export async function definitionOf(step: Step, { load }: HostContext): Promise<PluginDefinition> {
  const definition = definitionsIn(await load(step.code)).find(
    ({ kind, name }) => kind === step.kind && name === step.name,
  )
  if (!definition) throw new Error(`${step.code.url} no longer defines ${step.name}`)
  return definition
}

/** A step's options as the plugin's own schema reads them. */
export async function readOptions(
  { config = z.object({}) }: PluginDefinition,
  options: unknown,
): Promise<{ config?: unknown; problems: OptionProblem[] }> {
  const { data, error } = await config.safeParseAsync(options, { error: plainMessage })
  return { config: data, problems: error ? problemsOf(error) : [] }
}
