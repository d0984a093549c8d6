/* The sum fits a long, but not 40 bits. */
struct { long wide : 40; } fields = {1};

int main(void) {
    fields.wide += 0x1p39;
    return fields.wide == 0;
}
