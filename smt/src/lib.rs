//! The translation validator.
