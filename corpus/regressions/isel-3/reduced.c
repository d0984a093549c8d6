__attribute__((aligned(1))) typedef int a;

int f1(void) {
    char *b = "ab\377d";
    return *(a *)(b + 2);
}
