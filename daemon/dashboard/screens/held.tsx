import { count, counted } from '../../format.ts'
import { type Reply, request } from '../api.ts'
import { Card, Notice } from '../parts/basics.tsx'
import { Confirm, type Question } from '../parts/confirm.tsx'
import { Items } from '../parts/items.tsx'
import type { TabProps } from '../parts/job-parts.tsx'
import { jobPath } from '../paths.ts'

async function askToApprove(job: string): Promise<Question> {
  const { changes, ...held } = await request<Reply<'getHeld'>>('GET', jobPath(job, '/held'))
  const documents = counted(held.count, 'document')
  const action = () => request('POST', jobPath(job, '/approve-deletions'), { body: held })
  if (changes > 0) {
    return {
      question: `Change or delete ${documents}?`,
      detail: `Every output of ${job} will take what the source shows now. If it is only down, run the job again later instead.`,
      confirm: 'Approve them',
      action,
    }
  }
  return {
    question: `Delete ${documents}?`,
    detail: `They will be removed from every output of ${job}. If their source was only unreachable, run the job again instead.`,
    confirm: 'Delete them',
    action,
  }
}

export function Held({ job, query }: TabProps) {
  const { held, heldChanges, documents, deleting } = job.counts
  const why =
    heldChanges > 0
      ? `${counted(heldChanges, 'document')} turned into the same text, as error pages do. Their copies stay until you approve, or until the source is itself again.`
      : `${count(held)} of the job's ${count(documents)} documents seem to be gone, which is too many to take on trust. They stay in the outputs until you approve, and any that is seen again stays for good.`
  const when = job.state === 'paused' ? 'the job is resumed, and its run ends' : 'a run ends'
  const state = held === 0 && deleting > 0 ? 'deleting' : 'held'
  return (
    <Card>
      {/* During a run nothing may be held for a moment, which must not close the dialog. */}
      <div class="row">
        {held > 0 && <p>{why}</p>}
        <Confirm
          scope="operate"
          isOffered={held > 0}
          label={heldChanges > 0 ? 'Approve changes' : 'Approve deletions'}
          ask={() => askToApprove(job.name)}
        />
      </div>
      <Notice tone="info">
        {deleting > 0 && `${counted(deleting, 'document')} will be deleted when ${when}.`}
      </Notice>
      <Items job={job} query={query} filter={{ state }} empty="No deletions are held." />
    </Card>
  )
}
