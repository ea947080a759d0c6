import { useVirtualizer } from '@tanstack/react-virtual'
import { type KeyboardEvent, type ReactNode, useEffect, useId, useMemo, useRef } from 'react'
import { stepOf, useFocusPlace } from './focus.ts'

interface ListProps<Item> {
  label: string
  items: readonly Item[]
  keyOf(item: Item): string
  selected: string | undefined
  onSelect(item: Item): void
  /** The heading that an item stands under. Items of one group must be neighbours. */
  groupOf?(item: Item): string
  /** 52 fits a `ListItem` with a detail, 32 one without. */
  rowHeight?: number
  /** Called when the last rows come into view, for a list that loads more. */
  onEnd?(): void
  children(item: Item): ReactNode
}

const headingHeight = 30
const leaps = {
  PageDown: 10,
  PageUp: -10,
  End: Number.POSITIVE_INFINITY,
  Home: Number.NEGATIVE_INFINITY,
}

/** A screen's list: any length, one selection, moved by the arrow keys. It fills a side `Pane`. */
export function List<Item>(props: ListProps<Item>): ReactNode {
  const { label, items, keyOf, selected, onSelect, groupOf, rowHeight = 52, onEnd, children } = props
  const id = useId()
  const scroller = useRef<HTMLDivElement>(null)
  const headings = useMemo(() => headingsOf(items, groupOf), [items, groupOf])
  const position = items.findIndex((item) => keyOf(item) === selected)
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: (index) => rowHeight + (headings.has(index) ? headingHeight : 0),
    // A new function makes it work the heights out again.
    // biome-ignore lint/correctness/useExhaustiveDependencies: see above
    getItemKey: useMemo(() => (index: number) => index, [headings, rowHeight]),
    overscan: 8,
    paddingStart: 4,
    paddingEnd: 8,
  })
  const rows = virtualizer.getVirtualItems()

  // biome-ignore lint/correctness/useExhaustiveDependencies: a row that only moved must not pull the list along
  useEffect(() => {
    if (position >= 0) virtualizer.scrollToIndex(position)
  }, [selected])

  const nearEnd = (rows.at(-1)?.index ?? 0) > items.length - 50
  useEffect(() => {
    if (nearEnd) onEnd?.()
  })

  function move(step: number): void {
    const item = items[Math.max(0, Math.min(items.length - 1, position + step))]
    if (item) onSelect(item)
  }
  useFocusPlace('list', scroller, move)

  function onKeyDown(event: KeyboardEvent): void {
    const step = stepOf(event, leaps)
    if (!step) return
    event.preventDefault()
    move(step)
  }

  return (
    <div
      ref={scroller}
      className="list"
      role="listbox"
      aria-label={label}
      aria-activedescendant={rows.some((row) => row.index === position) ? `${id}-${position}` : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: virtualizer.getTotalSize() }}>
        {rows.map(({ index, start }) => {
          const item = items[index] as Item
          return (
            <div key={keyOf(item)} className="list-row" style={{ transform: `translateY(${start}px)` }}>
              {headings.has(index) && (
                <div className="list-heading truncate" aria-hidden>
                  {headings.get(index)}
                </div>
              )}
              {/* biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the list has the focus and the keys */}
              <div
                id={`${id}-${index}`}
                role="option"
                aria-selected={index === position}
                aria-posinset={index + 1}
                aria-setsize={items.length}
                style={{ height: rowHeight }}
                onClick={() => onSelect(item)}
              >
                {children(item)}
              </div>
            </div>
          )
        })}
      </div>
    </div>
  )
}

function headingsOf<Item>(items: readonly Item[], groupOf?: (item: Item) => string): Map<number, string> {
  const headings = new Map<number, string>()
  let current: string | undefined
  for (const [index, item] of items.entries()) {
    const group = groupOf?.(item)
    if (group && group !== current) headings.set(index, group)
    current = group
  }
  return headings
}

interface ListItemProps {
  /** A `Dot` or an icon. */
  mark?: ReactNode
  title: ReactNode
  /** At the end of the first line, such as a `Time`. */
  aside?: ReactNode
  detail?: ReactNode
  /** At the end of the second line. */
  badge?: ReactNode
}

export function ListItem({ mark, title, aside, detail, badge }: ListItemProps): ReactNode {
  return (
    <div className="list-item">
      {mark && <span className="mark">{mark}</span>}
      <div className="grow">
        <div className="inline">
          <span className="grow truncate title">{title}</span>
          <span className="aside">{aside}</span>
        </div>
        {(detail || badge) && (
          <div className="inline">
            <span className="grow truncate detail">{detail}</span>
            {badge}
          </div>
        )}
      </div>
    </div>
  )
}
