int caf\u00e9;
int main(void) { return café || sizeof(u8"\u00e9") != 3 || sizeof(u"\U0001F600" "a") != 8 || U'\U0001F600' != 0x1f600 || sizeof u'a' != 2; }
