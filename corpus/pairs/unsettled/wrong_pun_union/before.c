unsigned f(float x){union{float f;unsigned u;}v={x};return v.u;}
