//! Why a function got no output.

use std::any::Any;

use regcolor_core::block::AllocError;
use regcolor_core::check::CheckError;
use regcolor_core::validate::Invalid;

/// Why a function got no output. Blocks and instructions have the numbers of the input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The function or its environment breaks a rule of form, or uses `fixed_stack_slots`.
    #[error("{0}")]
    Malformed(String),
    /// The function has no allocation.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// The allocator found no allocation.
    #[error(transparent)]
    Allocator(#[from] AllocError),
    /// The allocator panicked, with this message.
    #[error("the allocator crashed: {0}")]
    Crashed(String),
    /// The checker rejected the allocation.
    #[error(transparent)]
    Wrong(#[from] CheckError),
    /// The allocation has something that has no counterpart on the other side.
    #[error("the allocation cannot be translated: it has {0}")]
    Untranslatable(&'static str),
}

impl Error {
    pub(crate) fn of_panic(payload: Box<dyn Any + Send>) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        Self::Crashed(text.or(payload.downcast_ref().copied()).unwrap_or("no message").into())
    }
}
