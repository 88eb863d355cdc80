// Calls between calling conventions that preserve different registers, under pressure.
#include "crowd.h"
#ifdef __riscv
#define CONVENTION(name)
#else
#define CONVENTION(name) __attribute__((name))
#endif
static volatile double real = 1.5;
#define CALLEE(name, convention) \
  NI CONVENTION(convention) long name(long t) { BEGIN(in) STEP(t) return SUM + real * t; }
CALLEE(most, preserve_most)
CALLEE(all, preserve_all)
CALLEE(none, preserve_none)
CALLEE(windows, ms_abi)
CALLEE(swift, swiftcall)
int main(void) {
  BEGIN(in)
  double x = real, y = real;
  for (int r = 0; r < 20; r++) {
    STEP(most(r) + all(q))
    x += y, y += 1;
    STEP(none(q) + windows(r) + swift(r))
  }
  printf("%ld %f\n", SUM, x);
}
