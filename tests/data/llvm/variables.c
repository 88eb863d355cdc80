// At the call of `stop`, more variables are live than there are callee-saved registers.
#include <stdio.h>
static volatile long in = 100;
__attribute__((noinline)) void stop(void) { in += 0; }
int main(void) {
  long a = in + 1, b = in + 2, c = in + 3, d = in + 4, e = in + 5, f = in + 6, g = in + 7, h = in + 8;
  long i = in + 9, j = in + 10, k = in + 11, l = in + 12, m = in + 13, n = in + 14;
  for (long round = 0; round < in - 97; round++) {
    a += round;
    stop();
    in ^= a & b & c & d & e & f & g & h & i & j & k & l & m & n & round;
  }
  printf("%ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld\n", a, b, c, d, e, f, g, h, i, j, k, l, m, n);
}
