/* Each fault in the passes over memory changes what one of these functions does, and what the program prints. */
int printf(const char *, ...);

#define APART __attribute__((noinline))

struct colour { char red, green, blue; };
struct span { int start, end; };

APART void paint(struct colour *to, const struct colour *from) { *to = *from; }

APART int high_word(double x) {
    union { double value; int words[2]; } bits = {x};
    return bits.words[1];
}

APART int length(int start, int end) {
    struct span span = {start, end};
    return span.end - span.start;
}

APART int store_both(int *p, int *q) {
    *p = 1;
    *q = 2;
    return *p;
}

APART int peek_between(int *p, const int *q) {
    *p = 3;
    int seen = *q;
    *p = 4;
    return seen;
}

APART void add_to_all(int *items, const int *step, int count) {
    do items[--count] += *step;
    while (count > 0);
}

struct row { int length, fill; };

APART void fill_row(int *cells, const struct row *row) {
    for (int i = 0; i < row->length; i++) cells[i] = row->fill + 1;
}

APART void count_steps(long *steps, unsigned n) {
    do *steps += n;
    while (n >>= 1);
}

APART unsigned big_endian(const unsigned char *bytes) { return bytes[0] << 8 | bytes[1]; }
APART unsigned little_endian(const unsigned char *bytes) { return bytes[0] | bytes[1] << 8; }

APART void put_word(unsigned char *bytes, unsigned word) {
    bytes[0] = word;
    bytes[1] = word >> 8;
    bytes[2] = word >> 16;
    bytes[3] = word >> 24;
}

int main(void) {
    struct colour wall = {0, 0, 0}, sky = {1, 2, 3};
    int cell = 0, items[3] = {1, 2, 3};
    long steps = 0;
    paint(&wall, &sky);
    printf("%d %x %d\n", wall.blue, high_word(1.0), length(3, 10));
    printf("%d\n", store_both(&cell, &cell));
    printf("%d\n", peek_between(&cell, &cell));
    add_to_all(items, &items[2], 3);
    count_steps(&steps, 12);
    printf("%d %ld\n", items[0], steps);
    union { struct row row; int cells[4]; } grid = {{4, 2}};
    fill_row(grid.cells, &grid.row);
    printf("%d %d\n", grid.cells[2], grid.cells[3]);
    unsigned char bytes[4] = {0};
    put_word(bytes, 0x92345678);
    printf("%x %x\n", little_endian(bytes + 2), big_endian(bytes));
    return 0;
}
