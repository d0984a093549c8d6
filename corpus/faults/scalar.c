/* Each fault in a pass on values and branches changes what one of these functions does, and what the program prints. */
int printf(const char *, ...);

volatile int zero = 0, seven = 7;
int steps;

__attribute__((noinline)) int both_ways(int a, int b) {
    return (a - b) & ~(b - a);
}

__attribute__((noinline)) unsigned long widen(unsigned number) {
    return number;
}

__attribute__((noinline)) int count_then_test(int number) {
    int is_large = 0;
    if (number > 5) is_large = 1;
    steps++;
    if (is_large) return number;
    return -1;
}

__attribute__((noinline)) int digit_value(int character) {
    if (character >= '0' && character <= '9') return character - '0';
    return -1;
}

__attribute__((noinline)) unsigned scaled_twice(unsigned a, unsigned b, int is_stored) {
    if (is_stored) steps = a * b;
    return a * b;
}

__attribute__((noinline)) unsigned tenth(unsigned number) {
    return number / 10;
}

__attribute__((noinline)) int count_words(const char *text, int *length) {
    enum { GAP, WORD, QUOTED, ESCAPED } state = GAP;
    int words = 0;
    for (; *text; text++) {
        *length += 1;
        switch (state) {
        case GAP: if (*text != ' ') words++, state = *text == '"' ? QUOTED : WORD; break;
        case WORD: if (*text == ' ') state = GAP; break;
        case QUOTED: if (*text == '"') state = GAP; else if (*text == '\\') state = ESCAPED; break;
        case ESCAPED: state = QUOTED; break;
        }
    }
    return words;
}

int main(void) {
    printf("%d %lu\n", both_ways(seven, zero), widen(-seven));
    printf("%d\n", count_then_test(seven));
    printf("%d %d\n", steps, digit_value(seven));
    printf("%u %u\n", scaled_twice(seven, seven, zero), tenth(seven + 3));
    printf("%d\n", count_words("one \"two three\" four", &steps));
    printf("%d\n", steps);
    return 0;
}
