// Two assignments of `result` meet after the `if`, so SSA needs exactly one phi there.
int printf(const char *, ...);

unsigned step(unsigned x, int up) {
    unsigned result;
    if (up)
        result = x + 1;
    else
        result = x - 1;
    return result;
}

int main(void) {
    unsigned inputs[] = {0, 7, 4294967295u};
    for (int i = 0; i < 3; i++)
        printf("%u: up %u, down %u\n", inputs[i], step(inputs[i], 1), step(inputs[i], 0));
    return 0;
}
