//! From a list of statements to blocks and edges.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::syntax::{
    Flow, Form, Instruction, Label, Mention, Name, Phi, PhiInput, Statement, Target,
};
use super::{ParseError, error};

#[derive(Default)]
pub(super) struct DraftBlock<'t> {
    pub(super) label: Option<Label<'t>>,
    pub(super) span: Range<usize>,
    pub(super) params: Vec<Name<'t>>,
    pub(super) insts: Vec<(Instruction<'t>, Range<usize>)>,
    pub(super) edges: Vec<DraftEdge<'t>>,
    phis: Vec<(Phi<'t>, Range<usize>)>,
    /// The block with the nearest label at or above this one.
    section: usize,
}

pub(super) struct DraftEdge<'t> {
    pub(super) target: usize,
    pub(super) written: Target<'t>,
}

impl DraftBlock<'_> {
    fn flow(&self) -> Flow {
        self.insts.last().map_or(Flow::Continues, |last| last.0.flow)
    }
}

/// The blocks of `body`, which holds no declarations. Phis become parameters.
pub(super) fn blocks<'t>(
    body: Vec<Statement<'t>>,
    start: &Range<usize>,
) -> Result<Vec<DraftBlock<'t>>, ParseError> {
    let mut blocks = split(body, start)?;
    let labels = Labels::new(&blocks)?;
    for (index, block) in blocks.iter_mut().enumerate() {
        let Some((last, span)) = block.insts.last_mut() else { continue };
        for written in std::mem::take(&mut last.targets) {
            block.edges.push(DraftEdge { target: labels.find(&written.label)?, written });
        }
        if last.flow == Flow::FallsThrough {
            let label = Name { text: "".into(), is_quoted: false, span: span.clone() };
            let written = Target { label, args: Vec::new(), notes: Vec::new() };
            block.edges.push(DraftEdge { target: index + 1, written });
        }
    }
    let mut edges_in = vec![Vec::new(); blocks.len()];
    for (source, block) in blocks.iter().enumerate() {
        for (number, edge) in block.edges.iter().enumerate() {
            edges_in[edge.target].push((source, number));
        }
    }
    for (index, edges_in) in edges_in.iter().enumerate() {
        for (phi, span) in std::mem::take(&mut blocks[index].phis) {
            pass_inputs(&mut blocks, &labels, edges_in, &phi, &span)?;
            blocks[index].params.push(phi.result);
        }
    }
    Ok(blocks)
}

/// The labels that some statement names.
pub(super) fn mentioned_labels(body: &[Statement<'_>]) -> FxHashSet<String> {
    let mut names = FxHashSet::default();
    for statement in body {
        match &statement.form {
            Form::Instruction(inst) => {
                names.extend(inst.targets.iter().map(|t| t.label.text.to_lowercase()))
            }
            Form::Phi(phi) => names
                .extend(phi.inputs.iter().filter_map(|i| Some(i.0.as_ref()?.text.to_lowercase()))),
            _ => {}
        }
    }
    names
}

/// Cuts at labels and after terminators. Every block gets a terminator.
fn split<'t>(
    body: Vec<Statement<'t>>,
    start: &Range<usize>,
) -> Result<Vec<DraftBlock<'t>>, ParseError> {
    let mut blocks = vec![DraftBlock { span: start.clone(), ..DraftBlock::default() }];
    let end_block = |block: &mut DraftBlock<'t>, flow, spelling: &str| {
        let span = block.insts.last().map_or(&block.span, |last| &last.1).clone();
        block.insts.push((
            Instruction { flow, spelling: spelling.into(), ..Instruction::default() },
            span,
        ));
    };
    // A phi in the first block also has an input for the way in.
    if let [Statement { form: Form::Label(_), .. }, Statement { form: Form::Phi(_), .. }, ..] =
        body[..]
    {
        end_block(&mut blocks[0], Flow::FallsThrough, "");
    }
    for Statement { form, span } in body {
        let (count, last) = (blocks.len(), blocks.last_mut().expect("there is a first block"));
        let is_label = matches!(form, Form::Label(_));
        let is_blank = last.label.is_none() && last.insts.is_empty() && last.phis.is_empty();
        if last.flow() != Flow::Continues || (is_label && !is_blank) {
            if last.flow() == Flow::Continues {
                end_block(last, Flow::FallsThrough, "");
            }
            let section = if is_label { count } else { last.section };
            blocks.push(DraftBlock { span: span.clone(), section, ..DraftBlock::default() });
        }
        let block = blocks.last_mut().expect("there is a first block");
        match form {
            Form::Label(label) => (block.params, block.label) = (label.params.clone(), Some(label)),
            Form::Phi(_) if !block.insts.is_empty() => {
                return error(&span, "a phi must come first in its block, after the label");
            }
            Form::Phi(phi) => block.phis.push((phi, span)),
            Form::Instruction(inst) => block.insts.push((inst, span)),
            Form::Declaration(_) => {}
        }
    }
    if let Some(last) = blocks.last().filter(|last| last.flow() == Flow::FallsThrough) {
        blocks.push(DraftBlock {
            span: last.span.clone(),
            section: last.section,
            ..DraftBlock::default()
        });
    }
    if let Some(last) = blocks.last_mut().filter(|last| last.flow() == Flow::Continues) {
        end_block(last, Flow::Ends, "return");
    }
    Ok(blocks)
}

struct Labels(FxHashMap<String, usize>);

impl Labels {
    fn new(blocks: &[DraftBlock<'_>]) -> Result<Self, ParseError> {
        let mut labels = FxHashMap::default();
        for (index, block) in blocks.iter().enumerate() {
            if let Some(Label { name, .. }) = &block.label
                && labels.insert(name.text.to_string(), index).is_some()
            {
                return error(&name.span, format!("the label `{}` is defined twice", name.text));
            }
        }
        Ok(Self(labels))
    }

    /// The block called `name`, in another letter case if that leaves no doubt.
    fn find(&self, name: &Name<'_>) -> Result<usize, ParseError> {
        let text = &*name.text;
        let mut alike =
            self.0.iter().filter(|label| label.0.eq_ignore_ascii_case(text)).map(|label| label.1);
        let found = self.0.get(text).or_else(|| alike.next().filter(|_| alike.next().is_none()));
        found.map_or_else(
            || error(&name.span, format!("there is no label `{text}`")),
            |&index| Ok(index),
        )
    }
}

/// Adds each input of `phi` to the arguments of its edge.
fn pass_inputs<'t>(
    blocks: &mut [DraftBlock<'t>],
    labels: &Labels,
    edges_in: &[(usize, usize)],
    phi: &Phi<'t>,
    span: &Range<usize>,
) -> Result<(), ParseError> {
    let sections =
        phi.inputs.iter().map(|input| input.0.as_ref().map(|label| labels.find(label)).transpose());
    let sections = sections.collect::<Result<Vec<_>, _>>()?;
    let (inputs, edges) = (phi.inputs.len(), edges_in.len());
    if inputs > edges || (inputs < edges && sections.contains(&None)) {
        return error(
            span,
            format!("this phi has {inputs} input(s), but its block has {edges} predecessor(s)"),
        );
    }
    for (position, &(source, number)) in edges_in.iter().enumerate() {
        let block = &mut blocks[source];
        let labelled = sections.iter().position(|&section| section == Some(block.section));
        let Some(input) = labelled.or((sections.get(position) == Some(&None)).then_some(position))
        else {
            return error(span, "this phi has no input for one of its block's predecessors");
        };
        let arg = match &phi.inputs[input].1 {
            PhiInput::Value(name) => Some(name.clone()),
            PhiInput::Undefined => None,
            // A constant is computed at the end of the predecessor.
            PhiInput::Constant(constant) => {
                let text = format!("{}.{constant}.{position}", phi.result.text).into();
                let name = Name { text, is_quoted: true, span: span.clone() };
                let operands =
                    vec![Mention { name: name.clone(), is_def: true, notes: Vec::new() }];
                let inst =
                    Instruction { operands, spelling: constant.clone(), ..Instruction::default() };
                block.insts.insert(block.insts.len() - 1, (inst, span.clone()));
                Some(name)
            }
        };
        block.edges[number].written.args.push(arg);
    }
    Ok(())
}
