;; Shortens the bulk of one line of JSON in place, looking at 16 bytes at a time.
;; bulk.ts fills the memory: from 0 the keys, 16 bytes each; then the line; then a NUL, and room to look past it.
(module
  (memory (export "memory") 1)

  ;; Where the next `":"` starts, or a place at or past $end.
  (func $nextOpening (param $at i32) (param $end i32) (result i32)
    (local $found i32)
    (loop $search
      (local.set $found (i8x16.bitmask (v128.and
        (i8x16.eq (v128.load offset=1 (local.get $at)) (i8x16.splat (i32.const 0x3a)))
        (v128.and
          (i8x16.eq (v128.load (local.get $at)) (i8x16.splat (i32.const 0x22)))
          (i8x16.eq (v128.load offset=2 (local.get $at)) (i8x16.splat (i32.const 0x22)))))))
      (if (local.get $found) (then (return (i32.add (local.get $at) (i32.ctz (local.get $found))))))
      (local.set $at (i32.add (local.get $at) (i32.const 16)))
      (br_if $search (i32.lt_u (local.get $at) (local.get $end))))
    (local.get $end))

  ;; The quote that ends the string which starts at $at, or 0 if a NUL comes first.
  (func $endOfString (param $at i32) (result i32)
    (local $bytes v128) (local $found i32) (local $before i32)
    (loop $search
      (local.set $bytes (v128.load (local.get $at)))
      (local.set $found (i8x16.bitmask (v128.or
        (i8x16.eq (local.get $bytes) (i8x16.splat (i32.const 0x22)))
        (i8x16.eq (local.get $bytes) (i8x16.splat (i32.const 0))))))
      (if (i32.eqz (local.get $found))
        (then
          (local.set $at (i32.add (local.get $at) (i32.const 16)))
          (br $search)))
      (local.set $at (i32.add (local.get $at) (i32.ctz (local.get $found))))
      (if (i32.eqz (i32.load8_u (local.get $at))) (then (return (i32.const 0))))
      (local.set $before (local.get $at))
      (loop $backslashes
        (local.set $before (i32.sub (local.get $before) (i32.const 1)))
        (br_if $backslashes (i32.eq (i32.load8_u (local.get $before)) (i32.const 0x5c))))
      ;; An odd number of backslashes escapes the quote.
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (br_if $search (i32.and (i32.sub (local.get $at) (local.get $before)) (i32.const 1))))
    (i32.sub (local.get $at) (i32.const 1)))

  ;; Whether one of the keys ends at $at. The zeros that pad a key match any byte.
  (func $isKey (param $at i32) (param $keysEnd i32) (result i32)
    (local $bytes v128) (local $key v128)
    (local.set $bytes (v128.load (i32.sub (local.get $at) (i32.const 16))))
    (loop $keys
      (local.set $keysEnd (i32.sub (local.get $keysEnd) (i32.const 16)))
      (local.set $key (v128.load (local.get $keysEnd)))
      (if (i8x16.all_true (v128.or
            (i8x16.eq (local.get $key) (local.get $bytes))
            (i8x16.eq (local.get $key) (i8x16.splat (i32.const 0)))))
        (then (return (i32.const 1))))
      (br_if $keys (local.get $keysEnd)))
    (i32.const 0))

  ;; Where to cut the string that starts at $at: after 32 bytes, or before its first escape.
  (func $cutOf (param $at i32) (result i32)
    (local $most i32)
    (local.set $most (i32.add (local.get $at) (i32.const 32)))
    (loop $search
      (if (i32.ne (i32.load8_u (local.get $at)) (i32.const 0x5c))
        (then
          (local.set $at (i32.add (local.get $at) (i32.const 1)))
          (br_if $search (i32.lt_u (local.get $at) (local.get $most))))))
    (local.get $at))

  ;; Cuts each string of more than 64 bytes that follows a key. Gives the line's new end, or 0 if a string never ends.
  (func (export "shorten") (param $start i32) (param $end i32) (result i32)
    ;; What is kept ends at $to, and what lies from $from on has yet to join it.
    (local $to i32) (local $from i32) (local $length i32) (local $opening i32) (local $first i32) (local $last i32)
    (local.set $to (local.tee $from (local.tee $last (local.get $start))))
    (loop $strings
      (local.set $opening (call $nextOpening (local.get $last) (local.get $end)))
      (if (i32.lt_u (local.get $opening) (local.get $end))
        (then
          (local.set $first (i32.add (local.get $opening) (i32.const 3)))
          (local.set $last (call $endOfString (local.get $first)))
          (if (i32.eqz (local.get $last)) (then (return (i32.const 0))))
          (br_if $strings (i32.le_u (i32.sub (local.get $last) (local.get $first)) (i32.const 64)))
          (br_if $strings (i32.eqz (call $isKey (local.get $opening) (local.get $start))))
          (local.set $length (i32.sub (call $cutOf (local.get $first)) (local.get $from)))
          (memory.copy (local.get $to) (local.get $from) (local.get $length))
          (local.set $to (i32.add (local.get $to) (local.get $length)))
          (local.set $from (local.get $last))
          (br $strings))))
    (local.set $length (i32.sub (local.get $end) (local.get $from)))
    (memory.copy (local.get $to) (local.get $from) (local.get $length))
    (i32.add (local.get $to) (local.get $length))))
