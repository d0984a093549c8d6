//! The pipeline, gcc's command line and the cross binutils.
