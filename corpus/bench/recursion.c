/* Recursion: Fibonacci and Ackermann, queens, permutations, flood fill and a recursive-descent calculator. */
#include <stdbool.h>
#include <stdio.h>

#define SIDE 64

long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

int ackermann(int m, int n) {
    if (m == 0) return n + 1;
    if (n == 0) return ackermann(m - 1, 1);
    return ackermann(m - 1, ackermann(m, n - 1));
}

static bool is_safe(const int *columns, int row, int column) {
    for (int above = 0; above < row; above++) {
        int apart = columns[above] - column;
        if (apart == 0 || apart == row - above || apart == above - row) return false;
    }
    return true;
}

int queens(int *columns, int row, int n) {
    if (row == n) return 1;
    int solutions = 0;
    for (int column = 0; column < n; column++)
        if (is_safe(columns, row, column)) {
            columns[row] = column;
            solutions += queens(columns, row + 1, n);
        }
    return solutions;
}

/* The orders of the first n items that leave none in its place. */
int derangements(char *items, int n) {
    if (n == 0) return 1;
    int count = 0;
    for (int i = 0; i < n; i++) {
        char chosen = items[i];
        if (chosen == n - 1) continue;
        items[i] = items[n - 1];
        count += derangements(items, n - 1);
        items[i] = chosen;
    }
    return count;
}

static unsigned char map[SIDE][SIDE];

int flood(int x, int y, int colour) {
    if (x < 0 || y < 0 || x >= SIDE || y >= SIDE || map[y][x] != colour) return 0;
    map[y][x] = colour + 1;
    return 1 + flood(x + 1, y, colour) + flood(x - 1, y, colour) + flood(x, y + 1, colour) + flood(x, y - 1, colour);
}

static const char *cursor;
static long sum(long x);

static long factor(long x) {
    char c = *cursor++;
    if (c == 'x') return x;
    if (c == '-') return -factor(x);
    if (c == '(') {
        long value = sum(x);
        cursor++;
        return value;
    }
    long value = c - '0';
    while (*cursor >= '0' && *cursor <= '9') value = value * 10 + *cursor++ - '0';
    return value;
}

static long product(long x) {
    long value = factor(x);
    while (*cursor == '*' || *cursor == '%') value = *cursor++ == '*' ? value * factor(x) : value % factor(x);
    return value;
}

static long sum(long x) {
    long value = product(x);
    while (*cursor == '+' || *cursor == '-') value = *cursor++ == '+' ? value + product(x) : value - product(x);
    return value;
}

int main(void) {
    int columns[8];
    char items[] = {0, 1, 2, 3, 4, 5, 6, 7};
    printf("fibonacci %ld, ackermann %d\n", fibonacci(24), ackermann(3, 5));
    printf("queens %d, derangements %d\n", queens(columns, 0, 8), derangements(items, 8));

    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) map[y][x] = (x * x + 3 * y) % 7 == 3 ? 255 : 0;
    int flooded = 0;
    for (int colour = 0; colour < 5; colour++) flooded += flood(0, 0, colour);
    printf("flooded %d\n", flooded);

    long total = 0;
    for (long x = 0; x < 2000; x++) {
        cursor = "((x+17)*(x-4)%1009+-(3*x*x-250))*(2+(x%7)*(11-x))-123456%(x+1)";
        total += sum(x);
    }
    printf("total %ld\n", total);
    return 0;
}
