/* Two counters address a matrix as one does. */
long f(const long *m, long w, long h) { long s = 0; for (long y = 0; y < h; y++) for (long x = 0; x < w; x++) s ^= m[y * w + x]; return s; }
