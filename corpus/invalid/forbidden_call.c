/* flags: -O2 */
/* Only the call that optimisation leaves is an error. */
void never(void) __attribute__((error("must not be called")));
void unreached(void) __attribute__((error("is not reached")));

static void check(int size) {
    if (size != 4) unreached();
}

void say(void) {
    check(4);
    never();
}
