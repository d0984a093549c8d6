int printf(const char *, ...);
signed char a = 128;

int main(void) {
    printf("...checksum after hashing %s : %lX\n", "g_103.f0", a ^ 0xFFFFFFFFUL);
}
