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

struct word { _Alignas(4) unsigned char bytes[4]; };

APART unsigned big_endian(const unsigned char *bytes) { return bytes[0] << 8 | bytes[1]; }
APART unsigned little_endian(const struct word *word) { return word->bytes[2] | word->bytes[3] << 8; }

APART void put_word(struct word *word, unsigned value) {
    word->bytes[0] = value;
    word->bytes[1] = value >> 8;
    word->bytes[2] = value >> 16;
    word->bytes[3] = value >> 24;
}

struct __attribute__((packed)) header { char tag; int length; };

APART int length_of(const struct header *header) { return header->length; }

APART int sum_of_words(const char *bytes, long count) {
    int sum = 0;
    for (long i = 0; i < count; i++) {
        int word;
        __builtin_memcpy(&word, bytes + 4 * i, 4);
        sum += word;
    }
    return sum;
}

APART void set(int *cell, int value) { *cell = value; }

APART int nested(void) {
    for (int outer;;) {
        set(&outer, 5);
        int inner;
        set(&inner, 6);
        return outer * 10 + inner;
    }
}

APART double sum_of_ratios(double top, double bottom, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        if (bottom != 0) sum += top / bottom;
    return sum;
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
    struct word word = {{0}};
    put_word(&word, 0x92345678);
    printf("%x %x\n", little_endian(&word), big_endian(word.bytes));
    struct header header = {1, 8};
    printf("%d %d %g\n", length_of(&header), nested(), sum_of_ratios(1, 0, 2));
    printf("%x\n", sum_of_words((char *)grid.cells + 2, 1));
    return 0;
}
