/* flags: -std=gnu2x */
/* This letter takes two bytes of UTF-8. */
int letter = u8'é';
