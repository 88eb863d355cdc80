//! What can go wrong with MIR, and with the programs that make and take it.

use std::ops::Range;

/// Why some MIR cannot be allocated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{cause}", function.as_ref().map_or(String::new(), |name| format!("function `{name}`: ")))]
#[non_exhaustive]
pub struct MirError {
    /// The function, unless the fault is the whole module's.
    pub function: Option<String>,
    /// The bytes of the text that it is about.
    pub span: Range<usize>,
    /// The cause, in words.
    pub cause: String,
}

/// A piece of the text, and what is wrong with it.
#[derive(Debug)]
pub(crate) struct Refusal<'t>(pub(crate) &'t str, pub(crate) String);

pub(crate) fn refuse<T>(text: &str, cause: impl Into<String>) -> Result<T, Refusal<'_>> {
    Err(Refusal(text, cause.into()))
}

/// Where `part`, a slice of `whole`, lies in it.
pub(crate) fn span_of(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr().saturating_sub(whole.as_ptr().addr()).min(whole.len());
    start..whole.len().min(start + part.len())
}

impl Refusal<'_> {
    pub(crate) fn within(self, whole: &str, function: Option<&str>) -> MirError {
        MirError { function: function.map(Into::into), span: span_of(whole, self.0), cause: self.1 }
    }
}

/// Why another program gave no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum ToolError {
    #[error("cannot run `{program}`: {cause}; on Debian it is in the package {package}")]
    Missing { program: String, package: String, cause: String },
    #[error("`{program}` failed ({status}): {message}")]
    Failed { program: String, status: String, message: String },
    #[error(
        "`llc` is of LLVM {found}, but the target tables are of LLVM {expected}. Install the \
         packages llvm-{expected} and clang-{expected}, or generate tables for LLVM {found}: build \
         llvm/tables/generate.cpp against it, save what `generate riscv64` and `generate x86-64` \
         print as riscv64.txt and x86-64.txt, and set REGCOLOR_LLVM_TABLES to their folder"
    )]
    Version { found: u32, expected: u32 },
    #[error("cannot use the target tables in {path}: {cause}")]
    Tables { path: String, cause: String },
    #[error("MIR is read only for riscv64 and x86-64, not for {target}")]
    NoMir { target: &'static str },
}
