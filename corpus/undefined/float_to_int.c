/* The integral part does not fit an int (C17 6.3.1.4). */
int main(void) {
    volatile double big = 3e9;
    int truncated = big;
    return truncated == 0;
}
