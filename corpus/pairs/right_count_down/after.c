/* The counter runs down. */
int sum(const int *a, int n) { int s = 0; while (n > 0) { s += *a++; n--; } return s; }
