// The lost-copy problem. After `copyprop` the function returns the phi of `i` itself, which is still live once the
// next `i` is computed. A copy at the end of the loop's body would overwrite it, so the copy goes on the back edge.
int printf(const char *, ...);

int last_below(int limit) {
    int i = 1, previous;
    do {
        previous = i;
        i = i * 2;
    } while (i < limit);
    return previous;
}

int main(void) {
    printf("%d %d %d\n", last_below(0), last_below(3), last_below(10));
    return 0;
}
