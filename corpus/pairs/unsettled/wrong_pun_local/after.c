unsigned f(float x){return *(unsigned*)&x;}
