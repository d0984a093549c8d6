//! Proof of whole programs, replay of counterexamples, and runs against gcc under qemu.
