struct s{int a:3;};struct s f(void){struct s s;s.a=1;return s;}
