// SPDX-License-Identifier: GPL-2.0
/*
 * Nothing calls this. When the linker drops it, its DWARF stays, at address
 * 0, and it is long enough to reach over all the code that is kept.
 */
void dropped(void);

void dropped(void)
{
	__asm__ volatile(".fill 16384, 1, 0x90");
}
