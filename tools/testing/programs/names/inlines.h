/* SPDX-License-Identifier: GPL-2.0 */
#define INLINE static inline __attribute__((always_inline))

INLINE int innermost(int n)
{
	__asm__ volatile(".globl probe\nprobe: nop" : "+r"(n));
	return n * 3;
}

int outer(int n);
