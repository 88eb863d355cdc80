//! Answering the plugin: a compiler runs, and each function that it describes is allocated here.

use std::process::Command;
use std::sync::Arc;

use regcolor_coloring::{Registry, SpecError};
use regcolor_core::analysis::Context;
use regcolor_core::cost::{CostModel, Prices};
use regcolor_core::text::Spans;
use regcolor_core::validate::validate;
use regcolor_formats::{Document, Place, Unit};
use regcolor_llvm::{Described, DescriptionReader, OwnAllocator};

use super::Plugin;
use crate::cap::Named;
use crate::results::{Figures, FunctionResult, Status};
use crate::{Contestant, Problem, Setting};

/// The variable that tells the plugin where to ask.
const SOCKET_VARIABLE: &str = "REGCOLOR_SOCKET";

/// Stock clang and llc, with one strategy.
pub struct Stock<'a> {
    plugin: &'a Plugin,
    registry: &'a Registry,
    spec: String,
    own: Option<OwnAllocator>,
    cap: Option<usize>,
    keeps_functions: bool,
    reader: DescriptionReader,
}

/// What the plugin asked while a compiler ran. One of LLVM's own allocators asks nothing.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Served {
    /// How each function went.
    pub functions: Vec<FunctionResult>,
    /// Why some have no allocation. The compiler has stopped at the first, with its message.
    pub problems: Vec<Problem>,
    /// If they are [kept](Stock::keeping_functions), the functions as an input for other commands.
    pub described: String,
}

impl<'a> Stock<'a> {
    /// `spec` may also name one of LLVM's allocators. Of `setting`, the first cap counts.
    pub fn new(
        plugin: &'a Plugin,
        registry: &'a Registry,
        spec: &str,
        setting: &Setting,
    ) -> Result<Self, SpecError> {
        let own = super::compile::check_spec(registry, spec, setting)?;
        let (cap, reader) = (setting.registers.first().copied(), DescriptionReader::default());
        Ok(Self { plugin, registry, spec: spec.into(), own, cap, keeps_functions: false, reader })
    }

    /// The same, but keeping each function in [`Served::described`].
    pub fn keeping_functions(self) -> Result<Self, SpecError> {
        match self.own {
            Some(own) => Err(SpecError::Refused(format!(
                "with `{}`, regcolor sees no function that it could save",
                own.name()
            ))),
            None => Ok(Self { keeps_functions: true, ..self }),
        }
    }

    /// The LLVM whose programs it runs.
    pub fn llvm(&self) -> &'a regcolor_llvm::Llvm {
        self.plugin.llvm()
    }

    /// Gives `run` a command for `tool`, which is `clang`, `clang++` or `llc`, and allocates for the
    /// compiler until `run` returns. Errors about a function begin with `name`.
    pub fn serve<T>(
        &self,
        tool: &str,
        name: &str,
        run: impl FnOnce(&mut Command) -> T,
    ) -> std::io::Result<(T, Served)> {
        let mut command = self.plugin.command(tool, self.own);
        let mut served = Served::default();
        let place = Arc::new(Document::new(name, String::new()));
        let mut contestant = None;
        let answer = |line: &str| {
            let result = self.answer(line, &place, &mut contestant, &mut served);
            result.unwrap_or_else(|problem| {
                let refusal = Described::refusal(&problem.error.message);
                served.problems.push(problem);
                refusal
            })
        };
        let result = socket::serve(answer, |path| run(command.env(SOCKET_VARIABLE, path)))?;
        Ok((result, served))
    }

    fn answer(
        &self,
        line: &str,
        place: &Arc<Document>,
        contestant: &mut Option<Contestant<'a>>,
        served: &mut Served,
    ) -> Result<String, Problem> {
        let failure = |cause: &dyn std::fmt::Display| {
            Problem::new(Status::GaveUp, Place::file(&place.place(0..0).file).error(cause))
        };
        if self.keeps_functions {
            served.described.extend([line, "\n"]);
        }
        let described = self.reader.read(line).map_err(|error| failure(&error))?;
        let contestant = match contestant {
            Some(contestant) => contestant,
            None => contestant.insert(
                Contestant::new(self.registry, &self.spec).map_err(|error| failure(&error))?,
            ),
        };
        let unit = Unit::of_text(place.clone(), described.function().clone(), Spans::default());
        let outcome = self.allocate(&described, &unit, contestant);
        let blank = FunctionResult::blank(served.functions.len() + 1, Some(&unit));
        served.functions.push(blank.with(outcome.as_ref().map(|it| &it.0)));
        outcome.map(|it| it.1)
    }

    fn allocate(
        &self,
        described: &Described,
        unit: &Unit,
        contestant: &mut Contestant<'_>,
    ) -> Result<(Figures, String), Problem> {
        validate(&unit.function).map_err(|invalid| Problem::invalid(unit, &invalid))?;
        let capped =
            self.cap.map(|k| Named::of(&unit.function).cap_or_explain(unit, k)).transpose()?;
        let cx = Context::new(capped.as_ref().unwrap_or(&unit.function));
        let trial = contestant.run(unit, &cx)?;
        let figures = Figures::of(&CostModel::new(&cx, Prices::DEFAULT), &trial);
        Ok((
            Figures { left_to_llvm: described.left_to_llvm(), ..figures },
            described.answer(&trial.allocation),
        ))
    }
}

#[cfg(unix)]
mod socket {
    use std::io::{self, BufRead, BufReader, Write};
    use std::os::unix::net::{UnixListener, UnixStream};
    use std::path::Path;

    /// A socket's path has room for about a hundred bytes, so this is the longest folder to put one in.
    const MAX_FOLDER: usize = 70;

    /// While `run` runs, answers each line that is sent to the socket at the path that it is given.
    /// The clients are served one after another, as clang starts them.
    pub(super) fn serve<T>(
        mut answer: impl FnMut(&str) -> String + Send,
        run: impl FnOnce(&Path) -> T,
    ) -> io::Result<T> {
        let usual = std::path::absolute(std::env::temp_dir())?;
        let parent = if usual.as_os_str().len() <= MAX_FOLDER { &usual } else { Path::new("/tmp") };
        let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().permissions(permissions).tempdir_in(parent)?;
        let path = folder.path().join("socket");
        let listener = UnixListener::bind(&path)?;
        std::thread::scope(|scope| {
            // If this thread fails, the socket closes, and so no compiler waits for ever.
            scope.spawn(move || {
                for stream in listener.incoming().map_while(Result::ok) {
                    for line in BufReader::new(&stream).lines().map_while(Result::ok) {
                        if line.is_empty() {
                            return;
                        }
                        // A compiler that has died is no longer listening, and will be reported.
                        let _ = (&stream).write_all((answer(&line) + "\n").as_bytes());
                    }
                }
            });
            let result = run(&path);
            // An empty line ends the serving.
            UnixStream::connect(&path)?.write_all(b"\n")?;
            Ok(result)
        })
    }
}

#[cfg(not(unix))]
mod socket {
    pub(super) fn serve<T>(
        _: impl FnMut(&str) -> String,
        _: impl FnOnce(&std::path::Path) -> T,
    ) -> std::io::Result<T> {
        Err(std::io::Error::other("the plugin for LLVM needs a system like Unix"))
    }
}
