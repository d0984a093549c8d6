/* The value is one below the least short. */
int main(void) {
    volatile long double low = -32769;
    short half = low;
    return half == 0;
}
