/* A length as a difference of pointers. */
unsigned long length(const char *s) { const char *p = s; while (*p) p++; return (unsigned long)p - (unsigned long)s; }
