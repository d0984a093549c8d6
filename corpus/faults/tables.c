/* A static that only another's initialiser names. */
int printf(const char *, ...);

static const int small[2] = {3, 4}, large[2] = {30, 40};
static const int *const rows[2] = {small, large};

__attribute__((noinline)) int first_of(unsigned row) { return *rows[row & 1]; }

int main(void) {
    printf("%d %d\n", first_of(0), first_of(1));
    return 0;
}
