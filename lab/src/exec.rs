//! The colorer `exec`: another program, in any language, which colors one graph after another.
//!
//! It gets each graph as a line of node-link JSON, and answers with a line that maps node ids to
//! colors. If it crashes, hangs or answers nonsense, that graph fails and the program is started
//! anew for the next. `docs/extending.md` has the protocol.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use regcolor_coloring::engine::{Colorer, Palette};
use regcolor_coloring::{OptionKind, OptionSpec, Registry, Settings, SpecError};
use regcolor_core::graph::{InterferenceGraph, Node};
use regcolor_core::index::Id;
use regcolor_core::machine::Reg;
use regcolor_formats::graph::Graph;
use serde_json::Value;

/// After so many timeouts in a row, the program is not asked again.
const MAX_HANGS: u32 = 3;
/// The longest answer, in bytes: so many for each node, and so many besides.
const BYTES_PER_NODE: u64 = 256;
const LEAST_BYTES: u64 = 1 << 16;

pub(crate) fn register(registry: &mut Registry) {
    registry
        .add_colorer(
            "exec",
            "another program, which reads node-link JSON and writes colors",
            Exec::new,
        )
        .option(OptionSpec::new(
            "cmd",
            OptionKind::Text,
            "",
            "the program and its arguments; no shell runs it",
        ))
        .option(OptionSpec::new(
            "timeout",
            OptionKind::Number,
            "10",
            "how many seconds it may take for one graph",
        ));
}

struct Exec {
    words: Vec<String>,
    timeout: Duration,
    process: Option<Process>,
    hangs: u32,
}

impl Exec {
    fn new(settings: &Settings<'_>) -> Result<Self, SpecError> {
        let line = settings.get_text("cmd")?;
        let words = if std::path::Path::new(line).is_file() {
            Some(vec![line.into()])
        } else {
            shlex::split(line)
        };
        let words = words.filter(|words| !words.is_empty());
        let words = words.ok_or(SpecError::Refused(
            "the colorer `exec` needs `cmd=PROGRAM`, with any quotes closed".into(),
        ))?;
        let timeout =
            Duration::try_from_secs_f64(settings.get_number("timeout")?).unwrap_or(Duration::MAX);
        Ok(Self { words, timeout, process: None, hangs: 0 })
    }

    /// The program stays only if its answer can be read.
    fn ask(&mut self, graph: &InterferenceGraph) -> Result<Vec<(Node, Option<Reg>)>, String> {
        if self.hangs >= MAX_HANGS {
            return Err(format!("hung {MAX_HANGS} times in a row, and is not asked again"));
        }
        let process = self.process.take().map_or_else(|| Process::start(&self.words), Ok);
        let process = process.map_err(|error| format!("cannot be started: {error}"))?;
        let limit = LEAST_BYTES + BYTES_PER_NODE * graph.nodes().len() as u64;
        let _ = process.questions.send((question(graph), limit));
        let answer = process.answers.recv_timeout(self.timeout);
        self.hangs = if answer == Err(RecvTimeoutError::Timeout) { self.hangs + 1 } else { 0 };
        let colors = parse(
            graph,
            &answer.map_err(|error| match error {
                RecvTimeoutError::Timeout => {
                    format!("gave no answer in {:?}; does it flush its output?", self.timeout)
                }
                RecvTimeoutError::Disconnected => "ended without an answer".into(),
            })?,
        )?;
        self.process = Some(process);
        Ok(colors)
    }
}

impl Colorer for Exec {
    fn color(&mut self, palette: &mut Palette<'_>) {
        match self.ask(palette.graph()) {
            Ok(colors) => colors.into_iter().for_each(|(node, color)| {
                palette.coloring().change(node, color, "the program says so")
            }),
            Err(cause) => {
                palette.give_up(format_args!("the program `{}` {cause}", self.words.join(" ")))
            }
        }
    }
}

fn question(graph: &InterferenceGraph) -> String {
    let machine = graph.machine();
    let others = |reg| {
        machine.aliases(reg).into_iter().filter(|&other| other != reg).map(Id::index).collect()
    };
    let overlaps = machine.regs().filter(|_| machine.has_aliases()).map(others).collect();
    let (mut named, all) = (Graph::of_engine(graph), machine.regs().collect());
    for vertex in named.nodes.iter_mut() {
        _ = vertex
            .allowed
            .get_or_insert(vertex.precolor.map_or(all, regcolor_core::machine::RegSet::of))
    }
    named.to_node_link_with_overlaps(overlaps) + "\n"
}

/// A map from ids to colors, perhaps under the key `coloring`, or a list with a color for each node.
fn parse(graph: &InterferenceGraph, line: &str) -> Result<Vec<(Node, Option<Reg>)>, String> {
    let mut value: Value = serde_json::from_str(line)
        .map_err(|error| format!("answered with what is not JSON: {error}"))?;
    let entries: Vec<(String, Value)> =
        match value.get_mut("coloring").map(Value::take).unwrap_or(value) {
            Value::Object(map) => map.into_iter().collect(),
            Value::Array(list) if list.len() == graph.nodes().len() => {
                (0..).map(|id: usize| id.to_string()).zip(list).collect()
            }
            _ => return Err(
                "answered with neither a map from nodes to colors nor a list of a color for each"
                    .into(),
            ),
        };
    let entry = |(id, color): (String, Value)| {
        let node = id.parse().ok().filter(|&index| index < graph.nodes().len()).map(Node::new);
        let node = node.ok_or_else(|| format!("colored `{id}`, which is no node"))?;
        match color.as_u64().filter(|&color| color < graph.machine().regs().len() as u64) {
            None if !color.is_null() => {
                Err(format!("gave node {id} the color {color}, which does not exist"))
            }
            color => Ok((node, color.map(|color| Reg::new(color as usize)))),
        }
    };
    entries.into_iter().map(entry).collect()
}

/// A running program. A thread of its own talks to it, since either pipe may block for ever.
struct Process {
    child: Child,
    questions: Sender<(String, u64)>,
    answers: Receiver<String>,
}

impl Process {
    fn start(words: &[String]) -> std::io::Result<Self> {
        let mut child = Command::new(&words[0])
            .args(&words[1..])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take().map(BufReader::new));
        let (mut input, mut output) = pipes.expect("both were asked for");
        let ((questions, asked), (answered, answers)) = (channel::<(String, u64)>(), channel());
        std::thread::Builder::new().spawn(move || {
            asked.into_iter().try_for_each(|(question, limit)| {
                input.write_all(question.as_bytes()).ok()?;
                let mut line = Vec::new();
                output
                    .by_ref()
                    .take(limit)
                    .read_until(b'\n', &mut line)
                    .ok()
                    .filter(|&length| length > 0)?;
                answered.send(String::from_utf8_lossy(&line).into()).ok()
            })
        })?;
        Ok(Self { child, questions, answers })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
