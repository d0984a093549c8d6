int printf(const char *, ...);
int a;

void f1(void) {
    a = 1;
}

int main(void) {
    f1();
    printf("...checksum after hashing %s : %lX\n", "g_22", a ^ 0xFFFFFFFFUL);
}
