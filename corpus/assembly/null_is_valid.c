/* flags: -fno-delete-null-pointer-checks */
/* A symbol may lie at address 0, so the test stays. */
extern int vectors;
void at_zero(void);

void check(void) {
    if (&vectors == 0) at_zero();
}
