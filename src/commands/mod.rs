//! The commands. Each parses its arguments, calls the libraries and prints.

pub(crate) mod alloc;
pub(crate) mod cc;
pub(crate) mod check;
pub(crate) mod color;
pub(crate) mod compare;
pub(crate) mod convert;
pub(crate) mod corpus;
pub(crate) mod episodes;
pub(crate) mod explain;
pub(crate) mod fuzz;
pub(crate) mod gate;
pub(crate) mod generate;
pub(crate) mod list;
pub(crate) mod llc;
pub(crate) mod merge;
pub(crate) mod opt;
pub(crate) mod reduce;
pub(crate) mod report;
pub(crate) mod reproduce;
pub(crate) mod run;
