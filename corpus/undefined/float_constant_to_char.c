/* A constant that does not fit is undefined too, once it is converted at run time. */
int main(void) {
    signed char byte = (signed char)300.5;
    return byte == 0;
}
