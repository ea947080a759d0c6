import type { Check } from '../../record/record.ts'

const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join('|'), 'iu')

/** "Above" and "before" refer to the conversation only when they have no object, unlike in "above 10". */
const alone = String.raw`\b(?!-|\s+(?:[\d$€£<>=~-]|\S*[._/(]\w|(?:the|an?|this|that|each|every|any|all|its|their|zero|one|two|three|ten|line|version|threshold|limit|baseline|average|quota|in (?!(?:this|our|the) (?:conversation|chat|session|thread)))\b))`
const back = String.raw`(?:(?:above|before)${alone}|(?:earlier|previously)\b(?!\s+(?:than|in (?!(?:this|our|the) (?:conversation|chat|session|thread)))))`
const said = '(?:discussed|mentioned|described|noted|agreed|said|explained|outlined|stated|decided|planned|requested)'
const goOn = String.raw`\b(?:continue|continuing|carry on|keep going|proceed|resume|pick up|see|refer to|per|follow|finish)`
const talk = '(?:conversation|discussion|chat|thread)'

const turn = '(?:messages?|reply|replies|response|answer|turn|prompt|suggestion)'
const offered = '(?:suggested|proposed|showed|posted|pasted|gave|sent|wrote)'
/** "The last message of a queue" is about the work, not about the conversation. */
const ends = String.raw`(?=\s*(?:$|[.,;:!)]|(?:and|above|first|again)\b))`

const leaning = anyOf(
  `${goOn} (?:(?:from|with|as|on) )?(?:the )?(?:(?:work|task|plan|steps|instructions) )?above${alone}`,
  String.raw`(?:^|[.!?] )continue above (?:in|with|on)\b`,
  String.raw`\b(?:${said}|shown|listed) above${alone}`,
  String.raw`(?:^|[.!?] )as ${said} above\b`,
  String.raw`\b(?:we|I) ${said}(?: on| to)? ${back}`,
  String.raw`\b(?:plan|work|task|steps|idea|approach) from (?:earlier|before|above)(?=\s*(?:$|[.,;:!)]))`,
  String.raw`\bthe above\b(?![- ](?:average|the-fold|threshold|zero))`,
  String.raw`\b(?:${talk}|messages?|context) above(?=\s*(?:$|[.,;:!)]|(?:for|and|is|was|has|says|shows|explains)\b))`,
  String.raw`\b(?:as|like|what|that) (?:(?:we|I|you|was) )?(?:${said}|shown|listed) ${back}`,
  String.raw`\b(?:discussed|mentioned|talked about) ${back}`,
  String.raw`\bas above${alone}`,
  String.raw`\b(?:as|what) (?:(?:we|I|you) )?(?:previously|just|already) ${said}\b(?! (?:in|by|at|on) )`,
  String.raw`\b(?:as|what) (?:we )?(?:discussed|agreed|talked about)\b(?! (?:in|with|by|at|on|before|above|earlier)\b)`,
  String.raw`${goOn} (?:(?:from|with) )?(?:the |our |my )?(?:(?:previous|earlier|prior|old) (?:work|task)|(?:previous|earlier|prior|old|last) (?:${talk}|session|messages?))(?=\s*(?:$|[.,;:!)]|(?:for|and|above|on (?!(?:app|start|launch|boot)))\b))`,
  String.raw`\bearlier in (?:this|our|the) (?:${talk}|session)\b`,
  String.raw`\b(?:continue|carry on|proceed|resume) (?:as|from) (?:before${alone}|earlier\s*(?:$|[.,;]))`,
  String.raw`\bwhere (?:we|I|the (?:last|previous) session) (?:left off|stopped)\b`,
  String.raw`\b(?:my|our|your) (?:previous|last|earlier|prior|first|above) (?:${turn}|${talk})\b`,
  String.raw`\b(?:from|in|per|see) the (?:previous|last|earlier|prior|above) ${turn}${ends}`,
  String.raw`\b(?:I|we|you) (?:just |already )?(?:${said}|${offered}) ${back}`,
  String.raw`\b(?:I|we|you) just (?:${said}|${offered})\b`,
  '继续(?:上面|上述|之前)|如[上前]所述|见上文',
)

const quotation = /"[^"\n]*"|“[^”\n]*”|「[^」\n]*」|`[^`\n]*`|(?<!\w)['‘][^\n]*?['’](?!\w)|^>.*$/gm

/**
 * Finds a phrase that refers to a conversation which the reader never saw, such as "as discussed". Quoted text does not
 * count.
 */
export function leaningPhrase(text: string): string | undefined {
  const own = text.replace(quotation, ' the quotation ')
  const onlyQuotation = !/\p{L}/u.test(text.replace(quotation, ''))
  return leaning.exec((onlyQuotation ? text : own).replace(/\s+/g, ' '))?.[0]
}

const subjects: Record<Check['kind'], RegExp> = {
  tests: /\b(?:tests?|specs?|suite|pytest|vitest|jest)\b/i,
  lint: /\b(?:lint(?:er|ing|s)?|eslint|biome|ruff|clippy)\b/i,
  types: /\b(?:types|type[- ]?check(?:s|er|ing)?|tsc|mypy)\b/i,
  build: /\b(?:builds?|compil(?:es|ation))\b/i,
}

// "Passes" reports a success only where it has no object, unlike in "the test passes a null cart".
const success = anyOf(
  String.raw`\bpass(?:es|ed|ing)?(?=\s*(?:$|[^\w\s]|\d|(?:with|without|after|on|in|for|and|under|as|at|now|again|too|here|all|\w+ly)\b))`,
  String.raw`\b(?:is|are|all|now|stays?|went) (?:green|clean|successful)\b`,
  String.raw`\b(?:green|clean|cleanly|successful|successfully)\s*(?:$|[,(])`,
  String.raw`\bsucce(?:eds?|eded)\b`,
)
const failure = /\b(?:fail(?:s|ed|ing|ures?)?|red|broken|breaks|errors?|crash(?:es|ed)?)\b/i
const noFailure = /\b(?:no|zero|0|without) (?:\w+ )?(?:fail\w*|errors?)\b/gi
const hedge =
  /n['’]t\b|\b(?:not|no|none|never|cannot|make|get|working on|to do|until|once|if|when|whether|unless|before|ensure|should|must|will|would|may|might|needs?|to pass|only|some|most|except|used to|\d+ (?:out )?of \d+)\b/i

export interface Success {
  kind: Check['kind']
  /** It speaks of a part, as "the cart tests pass" does. */
  partial: boolean
}

/**
 * In "no new files, and the tests pass", the "no" applies only to its own clause. A condition such as "if" applies past
 * the comma.
 */
function lastReport(clause: string): string {
  const [, before = '', last = ''] =
    /^(.*)(?:, and|,| and) (?=(?:all|the|now|tests|lint|types) )(.*)$/is.exec(clause) ?? []
  const apart =
    (hedge.test(before) || failure.test(before)) &&
    !/\b(?:if|when|once|until|unless|make|ensure|needs?)\b/i.test(before)
  return apart ? last : clause
}

/** The checks that a text reports as passing. A wish, a condition or a denial is no report. */
export function reportedSuccesses(text: string): Success[] {
  const clauses = text.replace(noFailure, '').split(/[.;!?](?:\s|$)|\n|,? \b(?:but|although|though|while)\b/)
  const reports = clauses
    .map(lastReport)
    .filter((clause) => success.test(clause) && !hedge.test(clause) && !failure.test(clause))
  return (Object.keys(subjects) as Check['kind'][]).flatMap((kind) => {
    const clause = reports.find((report) => subjects[kind].test(report))
    if (clause === undefined) return []
    const before = clause.slice(0, clause.search(subjects[kind]))
    return [{ kind, partial: !/(?:^|[,:`]|\b(?:all|the|and|now|full|whole|npm|\d+))\s*$/i.test(before) }]
  })
}

const notPassing = /(?:n['’]t|\bnot) (?:yet )?pass/i

export const mentionsFailure = (text: string): boolean =>
  failure.test(text.replace(noFailure, '')) || notPassing.test(text)

export const reportsFailure = (text: string): boolean =>
  /\b(?:fails?|failed|(?:is|are|still) (?:failing|red))\b/i.test(text) || notPassing.test(text)
