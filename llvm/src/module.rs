//! A MIR file: a YAML document with the module's IR, and one for each function.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::error::{MirError, Refusal, span_of};
use crate::read::MirFunction;
use crate::syntax::Header;
use crate::target::{Description, Target};

/// A MIR file, cut into its functions. Each is read when it is asked for, on any thread.
#[derive(Debug)]
pub struct Module<'t> {
    pub(crate) text: &'t str,
    target: Target,
    pub(crate) description: &'static Description,
    documents: Vec<Range<usize>>,
    /// For each function that the IR defines or declares, by its name: what stands before that
    /// name, and its attributes.
    functions: FxHashMap<String, [&'t str; 2]>,
    pub(crate) has_module_assembly: bool,
}

impl<'t> Module<'t> {
    /// Cuts up `text`. `target` counts only if the text has no triple.
    pub fn parse(text: &'t str, target: Option<Target>) -> Result<Self, MirError> {
        let fault = |part, cause: String| Refusal(part, cause).within(text, None);
        let (mut documents, mut ir, mut start) = (Vec::new(), "", 0);
        let ends =
            text.split_inclusive('\n').filter(|it| it.starts_with("---") || it.starts_with("..."));
        for end in ends.map(|line| span_of(text, line)).chain(Some(text.len()..text.len())) {
            let document = &text[start..end.start];
            if Header::parse(document).sections.iter().any(|section| section.0 == "name") {
                documents.push(start..end.start);
            } else if ir.trim().is_empty() || document.contains("target triple") {
                ir = document;
            }
            start = end.end;
        }

        let triple = ir
            .lines()
            .find_map(|line| line.trim().strip_prefix("target triple")?.split('"').nth(1));
        let target = match triple {
            Some(triple) => {
                Target::find(triple).filter(|it| Target::ALL.contains(it)).ok_or_else(|| {
                    fault(triple, format!("the target `{triple}` is neither riscv64 nor x86-64 on Linux, the only ones whose MIR can be read"))
                })?
            }
            None => target.ok_or_else(|| {
                fault(
                    &text[..0],
                    "it has no target triple; name the target with `--machine`".into(),
                )
            })?,
        };
        let description = target.description().map_err(|it| fault(&text[..0], it.to_string()))?;
        Ok(Self {
            text,
            target,
            description,
            documents,
            functions: functions(ir),
            has_module_assembly: ir.contains("module asm \""),
        })
    }

    /// The target that it is for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The numbers of its functions.
    pub fn functions(&self) -> Range<usize> {
        0..self.documents.len()
    }

    /// Reads one of [`Self::functions`].
    pub fn function(&self, number: usize) -> Result<MirFunction<'t>, MirError> {
        let header = Header::parse(self.document(number));
        let name = header.name();
        MirFunction::read(self, header).map_err(|refusal| refusal.within(self.text, Some(name)))
    }

    /// The whole file, with the texts that [`MirFunction::write`] gave in place of its functions.
    pub fn with_functions(&self, written: impl IntoIterator<Item = String>) -> String {
        let (mut out, mut at) = (String::new(), 0);
        for (document, written) in self.documents.iter().zip(written) {
            out += &self.text[std::mem::replace(&mut at, document.end)..document.start];
            out += &written;
        }
        out + &self.text[at..]
    }

    pub(crate) fn document(&self, number: usize) -> &'t str {
        &self.text[self.documents[number].clone()]
    }

    /// What stands before the name of `function` in the IR, such as its calling convention.
    pub(crate) fn definition(&self, function: &str) -> &'t str {
        self.functions.get(&unescaped(function)).map_or("", |texts| texts[0])
    }

    pub(crate) fn attributes(&self, function: &str) -> &'t str {
        self.functions.get(&unescaped(function)).map_or("", |texts| texts[1])
    }
}

/// A symbol without its escapes, which are `\C3` in IR and `\xC3` in YAML, and without the byte that
/// marks a name from `asm`.
fn unescaped(name: &str) -> String {
    let mut pieces = name.split('\\');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces.map(|piece| piece.strip_prefix('x').unwrap_or(piece)) {
        let escaped = piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.extend(escaped.filter(|&byte| byte != 1));
        bytes.extend(&piece.as_bytes()[if escaped.is_some() { 2 } else { 0 }..]);
    }
    String::from_utf8_lossy(&bytes).into()
}

fn functions(ir: &str) -> FxHashMap<String, [&str; 2]> {
    let lines = || ir.lines().map(str::trim_start);
    let groups: FxHashMap<&str, &str> =
        lines().filter_map(|line| line.strip_prefix("attributes ")?.split_once(" = ")).collect();
    let function = |line| {
        let (before, rest) = str::split_once(line, '@')?;
        let name =
            rest.strip_prefix('"').map_or(rest.split('(').next(), |it| it.split('"').next())?;
        let group = rest.split(' ').rev().find_map(|word| groups.get(word));
        Some((unescaped(name), [before, group.copied().unwrap_or(rest)]))
    };
    lines()
        .filter(|it| it.starts_with("define ") || it.starts_with("declare "))
        .filter_map(function)
        .collect()
}
