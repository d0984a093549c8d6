/* The enumeration is compatible with unsigned char. */
enum __attribute__((packed)) level { LOW, HIGH };

int main(void) {
    volatile double big = 256;
    enum level level = big;
    return level;
}
