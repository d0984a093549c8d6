#![cfg_attr(fuzzing, no_main)]

vouch_fuzz::entry_point!(Rules);
