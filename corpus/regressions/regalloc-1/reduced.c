int printf(const char *, ...);
int a;

int main(void) {
    int b = 0;
L1:
    printf("%lx\n", 0UL);
    if (a && b--)
        goto L1;
}
