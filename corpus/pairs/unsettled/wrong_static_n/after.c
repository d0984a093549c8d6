int f(int p[static 1]){return p?*p:0;}
