double f(void){return __builtin_inf();}
