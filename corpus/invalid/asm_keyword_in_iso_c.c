/* flags: -std=c17 */
/* ISO C leaves the name `asm` to the program. */
int counter asm("count");
