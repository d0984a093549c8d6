extern char b[];long f(void){return (long)b&15;}
