; Top-level assembly that needs the M extension.
target triple = "riscv64-unknown-linux-gnu"

module asm ".text"
module asm "square: mul a0, a0, a0"
module asm " ret"

declare i64 @square(i64)

define i64 @seven_squared() {
  %result = call i64 @square(i64 7)
  ret i64 %result
}
