/* A swap by xor clears a value that is swapped with itself. */
void swap(int *p, int *q) { int t = *p; *p = *q; *q = t; }
