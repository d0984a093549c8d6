//! Arguments in, reports out.
