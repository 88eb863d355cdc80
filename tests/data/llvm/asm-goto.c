// `asm goto` with an output, under pressure, to a label that is also reached without it.
#include "crowd.h"
#if defined __x86_64__
#define JUMP_IF_ODD "lea 5(%1), %0; test $1, %1; jnz %l2"
#elif defined __aarch64__
#define JUMP_IF_ODD "add %0, %1, 5; tbnz %1, 0, %l2"
#else
#define JUMP_IF_ODD "andi %0, %1, 1; bnez %0, %l2"
#endif
NI long work(volatile long *p, int r) {
  BEGIN(p)
  while (r--) {
    long t = r;
    if (r % 7 == 0)
      goto odd;
    __asm__ goto(JUMP_IF_ODD : "=&r"(t) : "r"(q >> 3) : "cc" : odd);
    STEP(t)
    continue;
  odd:
    a += t * c;
  }
  return SUM;
}
int main(void) { printf("%ld\n", work(in, 50)); }
