import { PanelLeft } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { Button, formatCount, Notice, useQuery, useScreen } from '../kit/index.ts'
import { change } from './actions.tsx'

const answeredKey = 'sidebar-answered-for'

/** Offers what the Claude app listed before an account switch. `once`: as a banner, until it is answered for this account. */
export function LeftBehind({ once }: { once?: boolean }): ReactNode {
  const { data, reload } = useQuery('sidebar left-behind', {}, { live: false })
  const [answeredFor, setAnsweredFor] = useState(() => localStorage.getItem(answeredKey))
  const isInSettings = useScreen() === 'settings'
  if (!data?.count || (once && (isInSettings || answeredFor === data.folder))) return null
  const { folder, count } = data
  function answer(): void {
    localStorage.setItem(answeredKey, folder)
    setAnsweredFor(folder)
  }
  async function show(): Promise<void> {
    await change('sidebar register', { otherAccounts: true })
    answer()
    reload()
  }
  const actions = (
    <>
      {once && <Button onClick={answer}>No</Button>}
      <Button onClick={show}>Show here too</Button>
    </>
  )
  return (
    <Notice
      tone="accent"
      icon={PanelLeft}
      title={`The Claude app lists ${formatCount(count, 'session')} only under another account`}
      actions={actions}
    >
      Baton can show them under the account that is signed in now. Quit the app first.
    </Notice>
  )
}
