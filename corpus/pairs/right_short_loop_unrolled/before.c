/* A loop of four rounds is written out. */
unsigned f(const unsigned char *b) { unsigned w = 0; for (int i = 0; i < 4; i++) w |= (unsigned)b[i] << 8 * i; return w; }
