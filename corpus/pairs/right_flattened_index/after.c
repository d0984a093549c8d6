/* Two counters address a matrix as one does. */
long f(const long *m, long w, long h) { long s = 0; unsigned long row = 0; for (long y = 0; y < h; y++, row += w) for (long x = 0; x < w; x++) s ^= m[row + x]; return s; }
