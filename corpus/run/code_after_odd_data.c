/* flags: -fno-integrated-as */
/* Data of an odd size in a section of code must not misalign the function after it, and a constant
   that is put in a usual section must not change that section's flags. */
int printf(const char *, ...);

const char odd[3] __attribute__((section(".text"))) = "ab";
const int fixed __attribute__((section(".sdata"))) = 2;
int small = 3;

int main(void) {
    int (*volatile self)(void) = main;
    const int *volatile place = &fixed;
    printf("%s %d %d\n", odd, (int)((unsigned long)self % 2), *place + small++);
}
