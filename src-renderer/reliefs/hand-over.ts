import { ArrowRightLeft } from 'lucide-react'
import { type Action, call, navigate } from '../kit/index.ts'

/** `name` is an instance or a session, and `relief` its open request if it has one. */
export function handOver(name: string, relief?: string | null): Action {
  return {
    label: relief ? 'Review relief' : 'Hand over',
    icon: ArrowRightLeft,
    shortcut: 'H',
    async run() {
      const id = relief ?? (await call('relief request', { instance: name, reason: ['user_requested'] })).id
      navigate({ screen: 'reliefs', id })
    },
  }
}
