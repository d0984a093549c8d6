/* The value fits an unsigned int, but not an unsigned char. */
int main(void) {
    volatile float big = 256;
    unsigned char byte = big;
    return byte;
}
