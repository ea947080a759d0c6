import { type SecretRule, secretAt, textBefore } from './rule.ts'

/** Keys that their own prefix gives away. */
const keys: Record<string, RegExp> = {
  'Anthropic key': /sk-ant-[\w-]{20,300}/,
  'OpenAI key': /sk-(?:proj|svcacct|admin)-[\w-]{20,300}/,
  'API key': /(?:sk-(?:or-v1-)?|gsk_|xai-|pplx-)[A-Za-z0-9]{32,200}/,
  'GitHub token': /ghs_\d{1,20}_[\w-]{1,1000}\.[\w-]{1,8000}\.[\w-]{1,1000}|gh[pousr]_\w{30,255}|github_pat_\w{40,255}/,
  'GitLab token': /gl(?:pat|rt|dt|ptt|cbt|oas)-[\w-]{20,255}(?:\.\w\w\.\w{9})?/,
  'AWS key': /A[KS]IA[0-9A-Z]{16}(?![0-9A-Za-z])/,
  'Google key': /AIza[\w-]{35}|ya29\.[\w-]{30,2000}|GOCSPX-[\w-]{28}/,
  'Slack token': /(?:xox[abceoprs]|xapp)-\d[\w-]{10,250}|hooks\.slack\.com\/services\/T\w{6,20}\/B\w{6,20}\/\w{20,40}/,
  'Stripe key': /[sr]k_(?:live|test)_[A-Za-z0-9]{20,250}|whsec_[A-Za-z0-9]{30,100}/,
  'npm token': /npm_[A-Za-z0-9]{36}/,
  'PyPI token': /pypi-AgE[\w-]{50,1000}/,
  'Hugging Face token': /hf_[A-Za-z0-9]{34,40}/,
  'SendGrid key': /SG\.[\w-]{22}\.[\w-]{43}/,
  'Shopify token': /shp(?:at|ca|pa|ss)_[A-Za-z0-9]{32,64}/,
  'Linear key': /lin_api_[A-Za-z0-9]{32,128}/,
  'DigitalOcean token': /do[opr]_v1_[A-Za-z0-9]{32,100}/,
  'Docker token': /dckr_[op]at_[\w-]{20,100}/,
  'Vault token': /hv[sbr]\.[\w-]{20,500}/,
  'Supabase key': /(?:sbp_(?:v0_)?|sb_secret_)[\w-]{20,100}/,
  'Notion token': /ntn_[A-Za-z0-9]{30,100}/,
  'Grafana token': /glc_[A-Za-z0-9+/]{32,400}={0,2}|glsa_\w{32,100}/,
  '1Password token': /ops_eyJ[\w+/-]{50,2000}={0,2}/,
  'Vercel token': /vc[piark]_[A-Za-z0-9]{20,100}/,
  'Databricks token': /dapi[0-9a-f]{32}(?:-\d)?/,
  'Figma token': /figd_[\w-]{40,200}/,
  'Cloudflare token': /cf(?:k|ut|at)_[A-Za-z0-9]{40,100}/,
  'Tailscale key': /tskey-[a-z]{2,20}-\w{8,40}-\w{16,100}/,
  'Telegram token': /(?:bot)?\d{8,10}:AA[\w-]{33}/,
  'Discord webhook': /discord(?:app)?\.com\/api\/webhooks\/\d{10,30}\/[\w-]{40,100}/,
  'age key': /AGE-SECRET-KEY-(?:PQ-)?1[0-9A-Z]{58}/,
  'Baton device key': /BATON-SECRET-KEY-1[0-9A-Z]{58}/,
  'JSON web token': /eyJ[\w-]{8,1000}\.eyJ[\w-]{8,8000}\.[\w-]{8,1000}/,
}

/** Cheap patterns that every key above also matches. They rule out most texts several times faster. */
const keyHints = [
  /[_-](?<=(?:gh[pousr]|gsk|npm|hf|_[op]at|_v1|sbp|sb_secret|ntn|glc|glsa|ops|vc.|figd|cfk|cf.t|k_live|k_test|whsec|n_api|shp..)_|(?:(?<![aeiou])sk|xai|pplx|gl[a-z]{2,3}|tskey|xox.|xapp|pypi|SPX|KEY)-)[\w+/-]{11}/,
  /A[KS]IA[0-9A-Z]{16}/,
  /AIza/,
  /\.eyJ/,
  /\.(?<=(?:SG|ya29|hv[sbr])\.)[\w-]{20}/,
  /\/(?:services\/T|api\/webhooks\/)/,
  /dapi[0-9a-f]{32}/,
  /:AA/,
]

/** In JSON text a line starts after the `n` of `\n`, and in coloured output after the `m` of its escape. */
const startsWord = (match: RegExpExecArray): boolean =>
  /(?:^|[^A-Za-z0-9]|\\[nrt]|\[[\d;]*m)$/.test(textBefore(match, 12))

const base64Lines = String.raw`(?:(?:\s|\\{1,4}[nr]){1,20}[A-Za-z0-9+/=]{16,100}){0,150}`

/** Secrets that their own shape gives away. */
export const keyRules: SecretRule[] = [
  {
    hints: keyHints,
    pattern: new RegExp(
      Object.values(keys)
        .map(({ source }) => source)
        .join('|'),
      'g',
    ),
    judge(match) {
      const kind = startsWord(match) && Object.keys(keys).find((name) => keys[name]?.exec(match[0])?.index === 0)
      return kind ? secretAt(match, kind) : undefined
    },
  },
  {
    // To its last line or, where it was cut short, as far as it goes.
    pattern: new RegExp(
      `-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[^-]|-(?!-)){0,200}?[A-Za-z0-9+/]{30}` +
        `(?:[^-]{0,16000}-----END [A-Z ]{0,40}-----|[A-Za-z0-9+/=]{0,100}${base64Lines})`,
      'g',
    ),
    judge: (match) => secretAt(match, 'private key'),
  },
]
