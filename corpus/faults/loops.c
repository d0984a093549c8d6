/* Each fault in a pass over loops changes what one of these functions does, and what the program prints. */
int printf(const char *, ...);

#define APART __attribute__((noinline))

int numbers[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
volatile int none = 0, three = 3;

APART void double_three(int *items) {
    for (int i = 0; i < 3; i++) items[i] *= 2;
}

APART int sum_between(const int *items, int from, int to) {
    int sum = 0;
    for (int i = from; i < to; i++) sum += items[i];
    return sum;
}

APART int count_halvings(unsigned number) {
    int count = 0;
    for (; number != 0; number >>= 1) count++;
    return count;
}

APART int sum_of_bytes(signed char from) {
    int sum = 0;
    for (signed char i = from; i < 5; i++) sum = sum * 2 + i;
    return sum;
}

APART void blank(char *text, long length) {
    for (long i = 0; i < length; i++) text[i] = '-';
}

int main(void) {
    char text[] = "abcdefghijklmnop";
    blank(text, 4 + three);
    printf("%s %d\n", text, sum_of_bytes(-three));
    double_three(numbers);
    printf("%d %d\n", numbers[2], count_halvings(none));
    printf("%d\n", sum_between(numbers + 4, -three, three));
    return 0;
}
