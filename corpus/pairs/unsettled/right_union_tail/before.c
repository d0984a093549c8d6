union u{char c;long l;};union u f(void){union u u;u.c=1;return u;}
