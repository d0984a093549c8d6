/* flags: -ffunction-sections -fdata-sections */
long words[4] = {1};
static int kept __attribute__((retain)) = 3;

long get(void) { return words[0]; }
