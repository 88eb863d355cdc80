//! The one place that decides an input's format, by `--from`, its name and its content.
//!
//! A format is taken only on positive evidence: a mark of its own, or lines that its reader finds
//! typical. Where the lines fit two formats that read them differently, the extension may choose.
//! Otherwise the input is refused.

use std::io::Read;

use super::marks::{Start, first_word, integers};
use super::{Format, Input};
use crate::graph::{self, Fit};
use crate::{Document, InputError, Place, assembly};

/// How much of an input is searched for marks.
const START_BYTES: u64 = 1 << 16;
const ASSEMBLY: [Format; 3] = [Format::Att, Format::Risc, Format::Iloc];

impl Input {
    /// Its format, or why it has none.
    pub fn format(&self) -> Result<Format, InputError> {
        self.given_format
            .map_or_else(|| self.found_format.get_or_init(|| self.recognize()).clone(), Ok)
    }

    /// Whether it holds graphs, and not functions. One that cannot be read holds neither.
    pub fn holds_graphs(&self) -> bool {
        self.format().is_ok_and(Format::holds_graphs)
    }

    /// Its extension in lower case, under any for compression.
    pub(super) fn extension(&self) -> String {
        let name = self.name.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
        let plain = name.trim_end_matches(".zst").trim_end_matches(".gz");
        plain.rsplit_once('.').map_or("", |split| split.1).into()
    }

    fn recognize(&self) -> Result<Format, InputError> {
        let (mut bytes, extension) = (Vec::new(), self.extension());
        let read = self.text().and_then(|text| text.take(START_BYTES).read_to_end(&mut bytes));
        read.map_err(|error| Place::file(&self.name).error(error))?;
        let text = String::from_utf8_lossy(&bytes);
        let lower = text.to_ascii_lowercase();
        let start = Start::new(&lower);
        if let Some(format) = start.language(&extension).or_else(|| start.early_mark()) {
            return Ok(format);
        }
        if let Some(cause) = start.refusal(&extension) {
            return Err(Place::line(&self.name, 1).error(cause));
        }
        if let Some(format) = start.mark() {
            return Ok(format);
        }
        let is_list = graph::python_list(&text).is_some();
        let has_statement = !is_list && start.lines.iter().any(|line| is_statement(line));
        if has_statement && !Format::Text.has_extension(&extension) && holds_python_list(&start) {
            let document = self.document()?;
            let line = Start::new(document.text()).lines.into_iter().find(|it| it.contains('['));
            let cause = "a Python list of edges or of rows is read only if the file holds nothing else; remove the rest, or give `--from text` for a function";
            return Err(document.place_of(line.unwrap_or(document.text())).error(cause));
        }
        let is_text = start.lines.is_empty() || has_statement;
        match assembly_formats(&text, &start, &extension)[..] {
            [] if is_text => Ok(Format::Text),
            ref formats
                if has_statement || formats.iter().any(|it| it.has_extension(&extension)) =>
            {
                self.choose(formats, None)
            }
            ref formats => {
                self.graph_format(&self.document()?.with_one_spelling(), formats, &extension)
            }
        }
    }

    fn graph_format(
        &self,
        document: &Document,
        assembly: &[Format],
        extension: &str,
    ) -> Result<Format, InputError> {
        // Lines that are all instructions are no graph, unless they are an edge list's too, as `move a b` is.
        let is_faultless =
            assembly.iter().any(|&it| assembly::fit(document.text(), it).faults == 0);
        let lower =
            document.text().get(..START_BYTES as usize).unwrap_or(document.text()).to_lowercase();
        let mut others =
            Start::new(&lower).lines.into_iter().filter(|line| first_word(line) != "move");
        if is_faultless && others.clone().any(|line| line.contains(',')) {
            return self.choose(assembly, Some(document));
        }
        let is_rival = is_faultless && (others.next().is_some() || lower.contains(','));
        let mut readings = graph::readings(document);
        readings.retain(|reading| assembly.is_empty() || reading.0 == Format::Edges);
        let fits = |reading: &&mut (Format, Fit)| matches!(reading.1, Fit::Reads(_));
        let mut fitting: Vec<Format> = Vec::new();
        let mut graphs = Vec::new();
        for (format, fit) in readings.iter_mut().filter(fits) {
            let Fit::Reads(graph) = fit else { continue };
            if format.has_extension(extension) && !graph.is_doubtful {
                return Ok(*format);
            }
            if !graphs.iter().any(|other: &&mut graph::Reading| other.is_like(graph)) {
                fitting.push(*format);
                graphs.push(graph);
            }
        }
        if is_rival || fitting.is_empty() {
            fitting.extend(assembly);
        }
        if graph::is_graph6(document.text()) {
            let cause = "it is graph6, which is not read, or else names of nodes; convert it with networkx's `read_graph6` and `write_adjlist`, or give `--from edges`";
            return Err(Place::line(&self.name, 1).error(cause));
        }
        if !fitting.is_empty() {
            return self.choose(&fitting, Some(document));
        }
        if is_plain_code(document.text()) {
            return Ok(Format::Text);
        }
        if let Some(named) = [Format::Text, Format::Bril, Format::Mlir]
            .into_iter()
            .find(|it| it.has_extension(extension))
        {
            return Ok(named);
        }
        // The format that the name suggests, or else the one that came furthest, says what is wrong.
        let faults = readings.into_iter().rev().filter_map(|(format, fit)| match fit {
            Fit::Fails(error) => Some((format, error)),
            _ => None,
        });
        let nearest = faults
            .max_by_key(|(format, error)| (format.has_extension(extension), error.place.line));
        Err(match nearest {
            Some((_, error)) if error.message == graph::COUNT_OR_EDGE => error,
            Some((format, error)) => InputError {
                message: format!(
                    "{} (it was tried as `{format}`; `--from` names the format)",
                    error.message
                ),
                ..error
            },
            None => {
                Place::line(&self.name, 1).error("its format is not recognized; `--from` names it")
            }
        })
    }

    fn choose(
        &self,
        formats: &[Format],
        document: Option<&Document>,
    ) -> Result<Format, InputError> {
        if let [only] = formats {
            return Ok(*only);
        }
        let first = document.and_then(|it| Some(it.place_of(crate::lines(it.text()).next()?)));
        let list = |spell: fn(&Format) -> String, joint| {
            formats.iter().map(spell).collect::<Vec<_>>().join(joint)
        };
        Err(first.unwrap_or_else(|| Place::line(&self.name, 1)).error(format_args!(
            "it can be read as {}, with different results; choose with {}",
            list(|it| format!("`{it}`"), " and as "),
            list(|it| format!("`--from {it}`"), " or "),
        )))
    }
}

/// The formats of assembly that fit best, if an instruction writes an operand or the name says so.
fn assembly_formats(text: &str, start: &Start<'_>, extension: &str) -> Vec<Format> {
    let is_assignment = |line: &&str| {
        let code = line.split([';', '#', '@']).next().unwrap_or_default();
        let is_set =
            ["live", "in", "out"].iter().any(|it| code.starts_with(it)) && code.contains('{');
        let is_quoted = code.contains(['"', '\'']);
        let code = code
            .split("//")
            .next()
            .unwrap_or_default()
            .replace("=>", "")
            .replace(", =", "")
            .replace(",=", "");
        (code.contains(['=', '←']) || code.contains("<-"))
            && !is_set
            && !is_quoted
            && !code.starts_with(['.', '/', '*'])
    };
    let is_named = |format: &Format| format.has_extension(extension);
    if start.lines.is_empty() || start.lines.iter().any(is_assignment) {
        return Vec::new();
    }
    let fits = ASSEMBLY.map(|format| (format, assembly::fit(text, format)));
    let most = fits.iter().map(|entry| entry.1.rank()).max().unwrap_or_default();
    let is_text =
        start.lines.iter().any(|line| line.contains("def ") || line.starts_with("function "));
    let best = fits.iter().filter(|(format, fit)| {
        let is_typical = fit.writers > 0 && fit.instructions >= fit.faults && !is_text;
        fit.rank() == most && (is_typical || is_named(format))
    });
    let mut formats: Vec<Format> = best.map(|entry| entry.0).collect();
    if formats.iter().any(is_named) {
        formats.retain(is_named);
    }
    // Where nothing is written, or a line is wrong in each, the choice changes nothing.
    if fits
        .iter()
        .all(|(format, fit)| !formats.contains(format) || fit.writers == 0 || fit.faults > 0)
    {
        formats.truncate(1);
    }
    formats
}

/// Whether there is a list of tuples or of lists, and no control flow.
fn holds_python_list(start: &Start<'_>) -> bool {
    let is_control = |line: &&str| ["function", "goto", "return"].contains(&first_word(line));
    let code = start.lines.iter().filter_map(|line| line.split('#').next());
    let code: String = code.flat_map(str::split_whitespace).collect();
    [["[(", "),("], ["[[", "],["]].iter().any(|marks| marks.iter().all(|it| code.contains(it)))
        && !start.lines.iter().any(is_control)
}

/// Whether each line is a statement of the text form that needs no assignment, such as `print a`.
pub(super) fn is_plain_code(text: &str) -> bool {
    const WORDS: &str = "print read input receive write output use param push store op nop ret jump jmp switch trap registers reserved class pin";
    let is_known = |line: &str| {
        let words =
            [line, line.split_once(':').map_or(line, |split| split.1.trim_start())].map(first_word);
        line.ends_with(':')
            || line.contains(" def ")
            || WORDS.split(' ').any(|it| words.contains(&it))
    };
    Start::new(&text.to_lowercase()).lines.into_iter().all(is_known)
}

/// Whether only a function could have `line`, which is in lower case.
pub(super) fn is_statement(line: &str) -> bool {
    let line = line.split(['#', '%']).next().filter(|code| !code.is_empty()).unwrap_or(line);
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit() || "().: ".contains(c));
    let (word, rest) = numbered.split_at(first_word(numbered).len());
    let assigned = rest.trim_start().strip_prefix('=');
    match word {
        "return" | "goto" | "if" | "call" | "halt" if numbered != line => {
            rest.starts_with(' ') || rest.is_empty()
        }
        "k" | "colors" if assigned.and_then(integers) == Some(1) => false,
        "v" | "e" | "nodes" | "edges" | "moves"
            if assigned.is_some_and(|set| set.trim_start().starts_with('{')) =>
        {
            false
        }
        "sep" if assigned.is_some_and(|it| it.len() <= 1) => false,
        "precolor" | "precolored" | "move" | "cost" | "allowed" if assigned.is_none() => false,
        "function" | "func" | "fn" | "return" | "goto" | "if" | "machine" | "live" | "call"
        | "halt"
            if numbered == line =>
        {
            true
        }
        _ if line.starts_with("% ") => false,
        _ => line.contains(['=', '←']) || line.replace("<->", "").contains("<-"),
    }
}

#[cfg(test)]
mod tests {
    use super::Format::*;
    use super::*;

    fn format(name: &str, text: &'static str) -> Result<Format, String> {
        Input::from_bytes(name, text.as_bytes()).format().map_err(|error| error.message)
    }

    #[test]
    fn each_format_is_found_by_its_name() {
        assert!(Format::all().all(|format| format.name().to_uppercase().parse() == Ok(format)));
    }

    #[test]
    fn look_alikes_are_told_apart() {
        for (text, expected) in [
            ("c = a + b\nreturn c", Text),
            ("k = 3\nx = k", Text),
            ("%x = add %a, %b", Text),
            ("1: IF a THEN b ELSE c", Text),
            ("x = 1\nadd y, x, x", Text),
            ("movq $1, x\nnegq x", Att),
            ("li x, 1 # x = 1\nfrob x", Risc),
            ("ldr r0, =x\nbx lr", Risc),
            ("loadI 1 => r1", Iloc),
            ("k = 3\nc d\np q", Edges),
            ("0 1\n1 2", Edges),
            ("0 1\n1 0", Edges),
            ("a,b\nb,c", Edges),
            ("move a b\nnot x", Edges),
            ("v = {a, b}\ne = {(a, b)}", Edges),
            ("a <-> b\nprecolored a=0", Edges),
            ("a,b,2\nb,c,3", Csv),
            ("a b c\nb a\nc a", Adjacency),
            ("g = {'a': {'b'}}", Adjacency),
            ("[[0, 1, 1], [1, 0, 0], [1, 0, 0]]", Matrix),
            ("/* x */\nstrict graph\n{ a -- b }", Dot),
            ("%x = \"test.op\"() : () -> i32", Mlir),
            ("riscv_func.func @f() {", Mlir),
            ("graph {\n\"!riscv.reg\" -- b }", Dot),
            ("c a comment = yes\np edge 2 1\ne 1 2", Dimacs),
            ("e 1 2", Dimacs),
            ("3 2\n0 2 -1", Challenge),
            ("a title\n3 2 0 2 -1", Challenge),
            ("graph 1:\nk=2\n32 --> 0", AppelGeorge),
            ("# args: 1\n@main {\n}", Bril),
            (r#"{"name":"nodes","insts":[]}"#, Regalloc2),
            (r#"{"nodes" : []}"#, NodeLink),
            (r#"{"blocks":[{"edges":[],"insts":[]}]}"#, Saved),
            ("// a note\n{ \"format\": \"regcolor-llvm/1\" }", Saved),
        ] {
            assert_eq!(format("input", text), Ok(expected), "{text}");
        }
    }

    #[test]
    fn two_readings_are_both_named_unless_the_extension_chooses() {
        for (text, both, name, chosen) in [
            ("4 3\n2\n1 3\n2 4\n3", "`--from edges` or `--from metis`", "g.graph", Metis),
            ("1 2 3\n2 1 3\n3 1 2", "`--from csv` or `--from adjacency`", "g.adjlist", Adjacency),
            ("011\n101\n110", "`--from edges` or `--from matrix`", "g.mat", Matrix),
        ] {
            assert!(format("g.txt", text).unwrap_err().contains(both), "{text}");
            assert_eq!(format(name, text), Ok(chosen));
        }
        assert!(
            format("f.s", "mov a, b\nadd b, c")
                .unwrap_err()
                .contains("`--from att` or `--from risc`")
        );
        assert!(
            format("g.csv", "Left,Other\np,q")
                .unwrap_err()
                .contains("`--from edges` or `--from csv`")
        );
    }

    #[test]
    fn a_python_list_among_other_assignments_is_no_function() {
        for (text, line) in [
            ("K = 3\ng = [(0, 1), (1, 2)]", 2),
            ("edges = [(0, 1), (1, 2)]\nk = 3", 1),
            ("nodes = [0, 1]\n\nm = [\n [0, 1],\n [1, 0]]", 1),
            ("G = nx.Graph([(0, 1), (1, 2)])", 1),
        ] {
            let error = Input::from_bytes("g", text.as_bytes()).format().unwrap_err();
            assert!(error.to_string().starts_with(&format!("g:{line}: a Python list")), "{error}");
            assert_eq!(format("f.ir", text), Ok(Text));
        }
        assert_eq!(format("f", "x = m[(i)]\ny = g((a), (b))\nreturn y"), Ok(Text));
    }

    #[test]
    fn a_format_that_is_not_read_is_named() {
        for (text, name) in [
            ("Dhc\nBw", "graph6"),
            ("graph [\n node [\n id 0\n ]\n]", "GML"),
            ("*Vertices 2\n*Edges\n1 2", "Pajek"),
            ("PK\x03\x04\0", "CSV"),
            ("some words that are no graph", "`--from`"),
        ] {
            assert!(format("input", text).unwrap_err().contains(name), "{text}");
        }
    }
}
