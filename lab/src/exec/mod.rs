//! Parts that are other programs, in any language, and the server for episodes of learning.
//!
//! Each talks in lines of JSON. If a program crashes, hangs or answers nonsense, that function
//! fails, and the program is started anew for the next. `docs/extending.md` and `docs/policies.md`
//! have the protocols.

mod colorer;
mod episodes;
mod eviction;
mod lines;
mod program;

pub use episodes::Episodes;

use regcolor_coloring::Registry;

use program::Program;

pub(crate) fn register(registry: &mut Registry) {
    let summary = "another program, which reads node-link JSON and writes colors";
    registry
        .add_colorer("exec", summary, |settings| Program::new(settings).map(colorer::Exec))
        .options(Program::options("graph"));
    let summary = "another program, which reads each decision as JSON and writes an index";
    registry
        .add_eviction("exec", summary, |settings| Program::new(settings).map(eviction::Exec))
        .options(Program::options("decision"));
}
