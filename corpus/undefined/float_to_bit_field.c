/* A bit-field is an integer type of its own width (C17 6.7.2.1p10). */
struct { int small : 3; } fields;

int main(void) {
    fields.small = 4.0;
    return fields.small == 0;
}
