// AArch64's tuples of registers, live across calls, beside scalable vectors if there are any.
#include <arm_neon.h>
#include <stdio.h>
#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>
#endif
unsigned char bytes[512];
int main(int argc, char **argv) {
  for (int at = 0; at < 256; at++)
    bytes[at] = at * argc * 7;
  uint8x16x3_t table = vld3q_u8(bytes);
  for (int at = 0; at < 64; at += 16) {
    uint8x16x2_t pair = vld2q_u8(bytes + at);
    printf("%d ", vaddvq_u8(vqtbl3q_u8(table, vshrq_n_u8(pair.val[1], 3))));
    vst2q_u8(bytes + 100 + at, pair);
#ifdef __ARM_FEATURE_SVE
    svuint8_t scalable = svld1_u8(svptrue_pat_b8(SV_VL16), bytes + at);
    putchar('.');
    printf("%lu ", svaddv_u8(svptrue_pat_b8(SV_VL16), scalable));
#endif
  }
}
