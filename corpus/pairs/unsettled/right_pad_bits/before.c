struct s{int a:3;};struct s f(void){struct s s={1};return s;}
