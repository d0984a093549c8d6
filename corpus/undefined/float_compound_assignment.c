/* The product is a double, which is converted back to unsigned short. */
int main(void) {
    unsigned short half = 40000;
    half *= 2.0;
    return half == 0;
}
