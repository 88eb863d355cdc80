// An interpreter with computed gotos, and more variables than x86-64 has registers.
#include <stdio.h>
__attribute__((noinline)) unsigned long vm(const unsigned char *p, int n) {
    static void *t[] = {&&L0, &&L1, &&L2, &&L3, &&L4};
    const unsigned char *pc = p;
    unsigned long v0 = n + 0, v1 = n + 1, v2 = n + 2, v3 = n + 3, v4 = n + 4, v5 = n + 5,
                  v6 = n + 6, v7 = n + 7, v8 = n + 8, v9 = n + 9, v10 = n + 10, v11 = n + 11,
                  v12 = n + 12, v13 = n + 13;
    goto *t[*pc++];
L0:
    v0 += v1 ^ 1;
    v4 += v5 ^ 1;
    v8 += v9 ^ 1;
    v12 += v13 ^ 1;
    goto *t[*pc++];
L1:
    v1 += v3 ^ 2;
    v5 += v7 ^ 2;
    v9 += v11 ^ 2;
    v13 += v1 ^ 2;
    goto *t[*pc++];
L2:
    v2 += v5 ^ 3;
    v6 += v9 ^ 3;
    v10 += v13 ^ 3;
    goto *t[*pc++];
L3:
    v3 += v7 ^ 4;
    v7 += v11 ^ 4;
    v11 += v1 ^ 4;
    goto *t[*pc++];
L4:
    if (--n) {
        pc = p;
        goto *t[*pc++];
    }
    return v0 ^ v1 ^ v2 ^ v3 ^ v4 ^ v5 ^ v6 ^ v7 ^ v8 ^ v9 ^ v10 ^ v11 ^ v12 ^ v13;
}
int main(int c, char **v) {
    unsigned char p[201];
    for (int i = 0; i < 200; i++)
        p[i] = i * c % 4;
    p[200] = 4;
    printf("%lx\n", vm(p, 100 * c));
}
