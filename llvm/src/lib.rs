//! LLVM's functions in and out, so that stock LLVM compiles with an outside allocator.
//!
//! There are two routes. A plugin inside the compiler sends each function, which is read as a
//! [`Described`] and answered. The other route is through machine IR (MIR): [`Llvm`] runs `llc` up to register allocation. A [`Module`] reads the result as functions, and
//! writes each back with its allocation. `llc` then takes over again. `docs/llvm.md` has the details.
//!
//! ```
//! use regcolor_llvm::{Module, Target};
//!
//! let mir = "
//! name: twice
//! body: |
//!   bb.0:
//!     liveins: $x10
//!     %0:gpr = COPY $x10
//!     %1:gpr = ADD %0, %0
//!     $x10 = COPY %1
//!     PseudoRET implicit $x10
//! ";
//! let module = Module::parse(mir, Some(Target::Riscv64))?;
//! // The arguments, the addition and the return. The copies have become constraints.
//! assert_eq!(module.function(0)?.function().insts().len(), 3);
//! # Ok::<(), regcolor_llvm::MirError>(())
//! ```

mod answer;
mod described;
mod error;
mod frame;
mod losses;
mod module;
mod read;
mod registers;
mod syntax;
mod tables;
mod target;
mod tools;
mod write;

pub use described::{Described, DescriptionError, DescriptionReader};
pub use error::{MirError, ToolError};
pub use module::Module;
pub use read::MirFunction;
pub use target::Target;
pub use tools::{Language, Llvm, OwnAllocator, run};
