//! Z3 proves each rule of the builder as a schema, and then that the code keeps to the rules on many instances.

mod instances;
mod schemas;
