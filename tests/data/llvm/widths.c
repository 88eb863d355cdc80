// Doubles and vectors live across calls. AArch64 preserves only the low half of v8 to v15.
#include <stdio.h>
typedef float vector __attribute__((vector_size(16)));
static volatile int sink;
__attribute__((noinline)) static void call(int n) {
#ifdef __aarch64__
  __asm__ volatile("movi v8.16b, 1; movi v9.16b, 1; movi v10.16b, 1" ::: "v8", "v9", "v10");
#endif
  sink = n;
}
__attribute__((noinline)) double work(double x, double y, vector v, int rounds) {
  vector w = v * 2;
  while (rounds--) {
    call(rounds);
    x += y, y += 1, v += w;
  }
  return x + v[0] + v[3] + w[2];
}
int main(int argc, char **argv) { printf("%.1f\n", work(argc, 2, (vector){1, 2, 3, 4}, 1000)); }
