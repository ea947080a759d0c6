/** `\b` knows only ASCII letters. */
const words = (list: string): string => String.raw`(?<![\p{L}\p{N}])(?:${list})(?![\p{L}\p{N}])`

/** Unambiguous prohibitions: each language's "never" and "do not". */
const plain = [
  words("never|do not|don['’]?t|must not"),
  words('niemals|auf keinen fall|verboten|jamais|interdit|nunca|jamás|prohibido|proibido|não|nao'),
  words(
    'mai|non|vietato|nigdy|nie wolno|nie \\p{L}+(?:aj|uj|ij|ń|ź|cie)|nooit|aldrig|aldri|nikdy|soha|ne \\S+ pas|niciodată',
  ),
  words('asla|sakın|älä|jangan|đừng|никогда|нельзя|ніколи|μην?|ποτέ|אל|אסור|لا|मत'),
  '不要|禁止|不得|切勿|不准|别(?![人的])|ないで|してはいけ|하지 ?마|지 말|금지|ห้าม|อย่า',
]

const likely = [
  words(
    "mustn['’]t|should not|shouldn['’]t|may not|avoid|without|no longer|under no|not allowed|forbidden|off[- ]limits",
  ),
  words(
    String.raw`hands off|refrain|unchanged|untouched|stop \w+ing|leave\b.{1,80}\balone|only (?:use|edit|change|touch)`,
  ),
  String.raw`\bno (?:new|more|extra|other)\b|(?:^|[,;:¡] ?|\b(?:and|but|with|please|pero|favor|y) )no \p{L}`,
  words(
    "nicht|nie|keine?[nmrs]?|ohne|n['’]\\S+ (?:pas|plus)|sans|évite[rz]?|evit[ae]r?e?|sem|senza|bez|unikaj|niet|geen|inte|ikke|nu|ne|nem",
  ),
  words('не|без|không|tidak|değil|\\p{L}{2,}m[ae]y[ıi]n|dokunma|yapma|नहीं'),
  '不能|不可',
]

const forbids = new RegExp([...plain, ...likely].join('|'), 'iu')
const forbidsPlainly = new RegExp(plain.join('|'), 'iu')

/** Whether a sentence forbids something. When in doubt it says yes, since keeping a sentence too many is harmless. */
export const isProhibition = (sentence: string): boolean => forbids.test(sentence.replace(/\bnon-/gi, ''))

/** Whether a prohibition is unambiguous. When there is no room for all, these are the last to be cut. */
export const isPlainProhibition = (sentence: string): boolean =>
  forbidsPlainly.test(sentence) &&
  !/\b(?:I|we|it|they) (?:never|do not|don['’]?t) (?:know|think|see|understand|get)\b/i.test(sentence)
