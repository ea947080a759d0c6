// The demo's two projects, and what its agents write in them.

const total = (body: string, imports = ''): string => `${imports}export function total(cart) {
  const items = cart.lines.reduce((sum, line) => sum + line.cents * line.quantity, 0)
${body}
}
`

export const shopFiles = {
  'CLAUDE.md': 'Money is integer cents. Run `npm test` before you say that something works.\n',
  'package.json': '{ "name": "shop", "type": "module", "scripts": { "test": "node --test" } }\n',
  'src/checkout/total.js': total('  return items + cart.shippingCents'),
  'src/orders/confirm.js': 'export function confirm(order) {\n  order.state = "confirmed"\n}\n',
}

export const billingFiles = { 'schema.sql': 'CREATE TABLE invoices (id INTEGER PRIMARY KEY, amount REAL NOT NULL);\n' }

export const coupons = `export function discount(coupon, cents) {
  if (!coupon) return 0
  return coupon.percent ? Math.floor((cents * coupon.percent) / 100) : coupon.cents
}
`

export const couponsWithExpiry = `export function discount(coupon, cents, now = Date.now()) {
  if (!coupon || coupon.expiresAt <= now) return 0
  return coupon.percent ? Math.floor((cents * coupon.percent) / 100) : coupon.cents
}
`

const totalLess = (off: string): string =>
  total(
    `  const off = ${off}\n  return items - off + cart.shippingCents`,
    "import { discount } from './coupons.js'\n\n",
  )

export const totalWithCoupon = totalLess('discount(cart.coupon, items)')
export const totalStoppingAtZero = totalLess('Math.min(items, discount(cart.coupon, items))')

export const email = `export const confirmation = (order) => \`Thank you. Order \${order.id} is on its way.\`\n`

export const checkout: [string, string][] = [
  ['src/checkout/cart.js', 'A cart has `lines` and `shippingCents`. The coupon can ride on it too.'],
  ['src/checkout/total.js', 'Every price goes through `total()`, so the discount belongs there.'],
  ['src/checkout/tax.js', 'Tax is worked out from the total, so it follows a discount by itself.'],
  ['src/checkout/shipping.js', 'Free shipping looks at the items before any discount.'],
  ['src/checkout/payment.js', 'Payment takes one amount in cents, and needs no change.'],
  ['src/checkout/receipt.js', 'The receipt lists lines only. A discount will need a line of its own.'],
]

export const callers: [string, string][] = [
  ['src/orders/confirm.js', 'An order stores its total once, so later changes to a coupon cannot reach it.'],
  ['src/admin/coupons.js', 'The admin form allows a fixed amount that is larger than any cart.'],
  ['test/total.test.js', 'Test 17 already expects a large coupon to stop at zero.'],
]

export const invoices: [string, string][] = [
  ['schema.sql', '`amount` is a float, and three tables copy it.'],
  ['src/invoices.js', 'Invoices round once for each line, which is where the cent goes missing.'],
  ['src/refunds.js', 'Refunds compare amounts with `===`. Integers will mend that too.'],
]
