float g;unsigned f(void){return *(unsigned*)&g;}
