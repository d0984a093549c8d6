int printf(const char *, ...);
int a;

int main(void) {
    for (; a >= 0; a -= 1) {}
    printf("...checksum after hashing %s : %lX\n", "g_1705", a ^ 0xFFFFFFFFUL);
}
