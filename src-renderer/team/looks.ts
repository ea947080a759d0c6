import {
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleOff,
  CirclePause,
  CirclePlay,
  Fence,
  Gauge,
  Hourglass,
  type LucideIcon,
  MessageCircleQuestion,
  Moon,
  Skull,
  TimerReset,
} from 'lucide-react'
import type { BoardState } from '../../src-main/board/board.ts'
import type { Tone } from '../kit/index.ts'

export const looks: Record<BoardState, [LucideIcon, Tone]> = {
  asking: [MessageCircleQuestion, 'accent'],
  limit: [Gauge, 'warn'],
  reset: [TimerReset, 'accent'],
  killed: [Skull, 'bad'],
  failed: [CircleAlert, 'bad'],
  stalled: [Hourglass, 'warn'],
  finished: [CircleCheck, 'good'],
  working: [CirclePlay, 'good'],
  starting: [CircleDashed, 'accent'],
  idle: [CirclePause, 'neutral'],
  resting: [Moon, 'neutral'],
  gone: [CircleOff, 'neutral'],
  replaced: [Fence, 'neutral'],
}
