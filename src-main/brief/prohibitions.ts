const forbids = new RegExp(
  [
    String.raw`\b(?:do not|don['’]?t|never|must not|mustn['’]t|should not|shouldn['’]t|may not|avoid|without|no longer`,
    String.raw`under no|not allowed|forbidden|off[- ]limits|hands off|refrain|unchanged|untouched|stop \w+ing`,
    String.raw`leave\b.{1,80}\balone|only (?:use|edit|change|touch)|no (?:new|more|extra|other))\b`,
    String.raw`(?:^|[,;:] |\b(?:and|but|with|please) )no \w`,
    String.raw`\b(?:niemals|nicht|keine?n?|jamais|nunca|ne \S+ pas)\b`,
    'не |нельзя|никогда|不要|禁止|不能|不得|切勿|ないで|してはいけ|하지 ?마|금지',
  ].join('|'),
  'i',
)

/** Whether a sentence that `prohibitionsIn` picked leaves no doubt. Where there is no room for all, these go last. */
export const isPlainProhibition = (sentence: string): boolean =>
  /\b(?:never|do not|don['’]?t|must not)\b/i.test(sentence) &&
  !/\b(?:I|we|it|they) (?:never|do not|don['’]?t) (?:know|think|see|understand|get)\b/i.test(sentence)

/** The sentences of a text that forbid something, each exactly as typed. It errs towards taking one too many. */
export function prohibitionsIn(text: string): string[] {
  return text
    .split(/(?<=[.!?])\s+|(?<=[。！？])|\n/)
    .map((sentence) => sentence.trim())
    .filter((sentence) => forbids.test(sentence))
}
