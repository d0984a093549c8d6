//! Interprocedural passes, which look at the whole module.

pub mod inline;
pub mod unused;
