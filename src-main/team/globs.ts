// Glob libraries match a name against a pattern. Claims also need to know whether two patterns can match one name,
// and a name is only the simplest pattern, so this one test serves both.

const anything = Symbol('*')
type Run<Item> = (Item | typeof anything)[]
type Character = string | RegExp | typeof anything
type Segment = Character[] | typeof anything

export const isGlob = (text: string): boolean => /[*?]|\{[^{}]*,[^{}]*\}|\[[^/\]]+\]/.test(text)

export const mostChoices = 256
const longestGlob = 1024

/** The patterns that the braces stand for, or undefined as soon as they are too many. */
function expandBraces(pattern: string): string[] | undefined {
  const patterns = new Set([pattern])
  // The loop also visits what it adds.
  for (const one of patterns) {
    const match = /\{([^{},]*,[^{}]*)\}/.exec(one)
    if (!match) continue
    const [before, after] = [one.slice(0, match.index), one.slice(match.index + match[0].length)]
    patterns.delete(one)
    for (const choice of (match[1] as string).split(',')) patterns.add(before + choice + after)
    if (patterns.size > mostChoices) return undefined
  }
  return [...patterns]
}

/** Whether matching it would hold up every edit. */
export const isTooComplex = (pattern: string): boolean =>
  /[*?{[]/.test(pattern) && (pattern.length > longestGlob || expandBraces(pattern) === undefined)

function characterClass(text: string): Character[] {
  try {
    return [new RegExp(text.replace('[!', '[^'), 'u')]
  } catch {
    return [...text]
  }
}

function parseSegment(text: string, classes: boolean): Segment {
  if (text === '**') return anything
  return (text.match(classes ? /\[[^\]]+\]|./gsu : /./gsu) ?? []).flatMap((part): Character[] => {
    if (part === '*') return [anything]
    if (part === '?') return [/./su]
    return part.length > 2 ? characterClass(part) : [part]
  })
}

/** Brackets are read both ways, since `app/[id]/page.tsx` is an ordinary file's name. */
function parse(pattern: string): Segment[][] {
  const readings = pattern.includes('[') ? [false, true] : [false]
  // An earlier release could store such a claim. It covers all that its braces might.
  const patterns = expandBraces(pattern) ?? [pattern.replace(/[^/{]*\{.*/s, '**')]
  return patterns.flatMap((plain) =>
    readings.map((classes) => plain.split('/').map((segment) => parseSegment(segment, classes))),
  )
}

/** Whether one sequence fits both, where `anything` stands for any run of items. */
function meet<Item>(a: Run<Item>, b: Run<Item>, agree: (a: Item, b: Item) => boolean): boolean {
  const tried = new Set<number>()
  function from(i: number, j: number): boolean {
    const key = i * (b.length + 1) + j
    if (i > a.length || j > b.length || tried.has(key)) return false
    tried.add(key)
    const [x, y] = [a[i], b[j]]
    if (x === anything || y === anything) return from(i + 1, j) || from(i, j + 1)
    if (x === undefined || y === undefined) return x === y
    return agree(x as Item, y as Item) && from(i + 1, j + 1)
  }
  return from(0, 0)
}

/** Two classes are taken to share a character: a needless conflict is safer than a missed one. */
function charactersFit(a: string | RegExp, b: string | RegExp): boolean {
  if (typeof a === 'string') return typeof b === 'string' ? a === b : b.test(a)
  return typeof b === 'string' ? a.test(b) : true
}

function pathsMeet(a: Segment[], b: Segment[]): boolean {
  return meet<Character[]>(a, b, (x, y) => meet<string | RegExp>(x, y, charactersFit))
}

/** Whether some path matches both patterns. */
export function overlap(a: string, b: string): boolean {
  const others = parse(b)
  return parse(a).some((one) => others.some((other) => pathsMeet(one, other)))
}

export function matches(pattern: string, path: string): boolean {
  const literal = path.split('/').map((segment) => [...segment])
  return parse(pattern).some((one) => pathsMeet(one, literal))
}
