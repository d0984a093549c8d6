union u{char c;long l;};union u f(void){union u u={.l=0};u.c=1;return u;}
