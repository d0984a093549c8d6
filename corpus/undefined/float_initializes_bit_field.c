/* An initialiser converts as an assignment does. */
int main(void) {
    volatile double big = 8;
    struct { unsigned natural : 3; } fields = {big};
    return fields.natural;
}
