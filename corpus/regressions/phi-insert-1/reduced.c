int main(void) {
    int a;
    for (a = 0; a < 1; a++) {}
}
