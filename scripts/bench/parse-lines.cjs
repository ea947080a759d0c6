// The floor for any full reader: read a file, and JSON.parse each line.
const { openSync, readSync } = require('node:fs')

const descriptor = openSync(process.argv[2], 'r')
const chunk = Buffer.allocUnsafe(1 << 20)
let rest = Buffer.alloc(0)
for (let length = readSync(descriptor, chunk); length > 0; length = readSync(descriptor, chunk)) {
  const bytes = Buffer.concat([rest, chunk.subarray(0, length)])
  let start = 0
  for (let end = bytes.indexOf(10); end >= 0; end = bytes.indexOf(10, start)) {
    JSON.parse(bytes.toString('utf8', start, end))
    start = end + 1
  }
  rest = bytes.subarray(start)
}
