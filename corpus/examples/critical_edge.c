// An `if` with no `else` has an edge from a branch to a join. The copy `result = limit` belongs on that edge, and
// neither end will do, so `split-edges` gives it a block.
int printf(const char *, ...);

int at_most(int x, int limit) {
    int result = limit;
    if (x < limit)
        result = x;
    return result;
}

int main(void) {
    printf("%d %d\n", at_most(3, 10), at_most(30, 10));
    return 0;
}
