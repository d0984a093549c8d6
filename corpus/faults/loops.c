/* Each fault in a pass over loops changes what one of these functions does, and what the program prints. */
int printf(const char *, ...);

int numbers[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
volatile int none = 0, three = 3;

__attribute__((noinline)) void double_three(int *items) {
    for (int i = 0; i < 3; i++) items[i] *= 2;
}

__attribute__((noinline)) int sum_between(const int *items, int from, int to) {
    int sum = 0;
    for (int i = from; i < to; i++) sum += items[i];
    return sum;
}

__attribute__((noinline)) int count_halvings(unsigned number) {
    int count = 0;
    for (; number != 0; number >>= 1) count++;
    return count;
}

int main(void) {
    double_three(numbers);
    printf("%d %d\n", numbers[2], count_halvings(none));
    printf("%d\n", sum_between(numbers + 4, -three, three));
    return 0;
}
