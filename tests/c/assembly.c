// Inline assembly with ties, early clobbers, fixed registers, clobbers and memory operands.
#include <stdio.h>

static volatile long seed = 12345;

int main(void) {
  long a = seed, b = seed * 3, c = seed + 9, d, e, cell = 4;
  double x = seed / 7.0;
  for (int round = 0; round < 5; round++) {
#ifdef __x86_64__
    __asm__("mov %2, %0; add %3, %0; xor %0, %1" : "=&r"(d), "+r"(a) : "r"(b), "r"(c) : "cc");
    __asm__("mulq %2" : "+a"(b), "=d"(e) : "r"(a) : "cc");
    __asm__ volatile("xor %%ebx, %%ebx; xor %%esi, %%esi; add %1, %0" : "+m"(cell) : "r"(c) : "rbx", "rsi", "r12", "cc");
    __asm__("addsd %0, %0; rolb %%cl, %b1" : "+x"(x), "+q"(c) : "c"(round) : "xmm1", "cc");
#elif defined __aarch64__
    register long fixed __asm__("x3") = b;
    __asm__("mov %0, %2; add %0, %0, %3; eor %1, %1, %0" : "=&r"(d), "+r"(a) : "r"(b), "r"(c));
    __asm__("umulh %1, x3, %2; mul x3, x3, %2" : "+r"(fixed), "=&r"(e) : "r"(a));
    b = fixed;
    __asm__ volatile("mov x19, 0; ldr x9, %0; add x9, x9, %1; str x9, %0" : "+m"(cell) : "r"(c) : "x9", "x19");
    __asm__("fadd %d0, %d0, %d0" : "+w"(x) : : "v8");
#else
    register long fixed __asm__("a3") = b;
    __asm__("mv %0, %2; add %0, %0, %3; xor %1, %1, %0" : "=&r"(d), "+r"(a) : "r"(b), "r"(c));
    __asm__("mulhu %1, a3, %2; mul a3, a3, %2" : "+r"(fixed), "=&r"(e) : "r"(a));
    b = fixed;
    __asm__ volatile("li s1, 0; ld t0, %0; add t0, t0, %1; sd t0, %0" : "+m"(cell) : "r"(c) : "t0", "s1");
    __asm__("fadd.d %0, %0, %0; add %1, %1, %z2" : "+f"(x), "+r"(c) : "rJ"(0L) : "fa5");
#endif
    printf("%ld %ld %ld %ld %ld %ld %f\n", a, b, c, d, e, cell, x);
  }
}
