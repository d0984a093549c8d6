extern char b[] __attribute__((aligned(16)));long f(void){return (long)b&15;}
