//! Passes that remove and move accesses to memory.
