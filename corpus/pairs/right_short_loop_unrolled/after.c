/* A loop of four rounds is written out. */
unsigned f(const unsigned char *b) { return b[0] | b[1] << 8 | b[2] << 16 | (unsigned)b[3] << 24; }
