enum wide { LOW = -1, HIGH = 0x100000000 };
enum __attribute__((packed)) narrow { BYTE = 255 };
int main(void) { return sizeof(enum wide) != 8 || sizeof HIGH != 8 || sizeof(enum narrow) != 1; }
