import { CircleCheck, FolderInput } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Installed } from '../../src-main/install/result.ts'
import type { Launched } from '../../src-main/relief/launch.ts'
import { LeftOutList } from '../checkpoints/work.tsx'
import {
  Button,
  Code,
  call,
  Dialog,
  Notice,
  navigate,
  openDialog,
  openSession,
  Row,
  Rows,
  Section,
  shortPath,
  toast,
} from '../kit/index.ts'
import { reportResumed } from './launched.tsx'

/** Every path in a sentence, as the window writes paths. */
export const withShortPaths = (text: string): string =>
  text.replace(/(?<=^| )(\/|[A-Z]:\\)[^\s,]+/g, (path) => shortPath(path))

/** `noun` is what the person did: an import or a restore. */
export async function undoAndReport(id: string, noun: 'import' | 'restore'): Promise<void> {
  const { kept, checkpoint, text } = await call('imports undo', { id })
  if (kept.length === 0 && !checkpoint) return toast(`The ${noun} was undone.`)
  openDialog(() => (
    <Dialog title={`The ${noun} was undone${kept.length > 0 ? ' in part' : ''}`}>
      <Code label="What was kept">{text}</Code>
    </Dialog>
  ))
}

function Result({
  title,
  installed,
  remarks,
  undo,
}: {
  title: string
  installed: Installed
  remarks: string[]
  undo?(): unknown
}): ReactNode {
  const { done, elsewhere, leftOut, pending } = installed.outcome
  return (
    <Dialog wide title={title} description={installed.title} actions={undo && <Button onClick={undo}>Undo</Button>}>
      {pending && (
        <Notice tone="warn" title="The uncommitted work was not applied">
          {`${withShortPaths(pending)} It waits until you apply or dismiss it.`}
        </Notice>
      )}
      {remarks.map((remark) => (
        <Notice key={remark}>{withShortPaths(remark)}</Notice>
      ))}
      <Section title="Done">
        <Rows>
          {done.map((sentence) => (
            <Row key={sentence} icon={CircleCheck} title={withShortPaths(sentence)} />
          ))}
        </Rows>
      </Section>
      {elsewhere.length > 0 && (
        <Section title="Put elsewhere">
          <Rows limit={12}>
            {elsewhere.map(({ path, why }) => (
              <Row
                key={path}
                icon={FolderInput}
                tone="warn"
                title={<span className="mono">{shortPath(path)}</span>}
                detail={withShortPaths(why)}
              />
            ))}
          </Rows>
        </Section>
      )}
      <LeftOutList title="Left out" paths={leftOut} />
    </Dialog>
  )
}

const pastTense = { Import: 'Imported', Install: 'Installed', Restore: 'Restored', Apply: 'Applied' }

/** A notice where all went as asked. Anything else gets a dialog, which does not go away by itself. */
export function announce(installed: Installed & Partial<Launched>, action: keyof typeof pastTense): void {
  reportResumed(installed.agent, installed)
  const { id, as, session, relief, sidebar, outcome } = installed
  const noun = action === 'Restore' ? 'restore' : 'import'
  if (relief) navigate({ screen: 'reliefs', id: relief })
  else if (action === 'Import' || action === 'Install') openSession(session)
  const remarks = outcome.notes
  const also = [relief && 'Its relief waits for you.', sidebar].filter((one) => typeof one === 'string')
  const undo = id ? () => undoAndReport(id, noun) : undefined
  if (!outcome.pending && outcome.elsewhere.length + outcome.leftOut.length + remarks.length === 0) {
    const done = as === 'consult' ? 'Ready to read and search.' : id ? `${pastTense[action]}.` : outcome.done.join(' ')
    toast([done, ...also].join(' '), { undo })
    return
  }
  const title = `${pastTense[action]}, ${outcome.pending ? 'without its uncommitted work' : 'with these differences'}`
  openDialog((close) => (
    <Result
      title={title}
      installed={installed}
      remarks={[...remarks, ...also]}
      undo={undo && (() => undo().then(close))}
    />
  ))
}
