//! From MIR in SSA form to a [`Function`].
//!
//! A copy within a bank makes no new value, whether it is of a whole register or of a low part, and
//! whether it names virtual or physical registers. It gives the old value another name, and a read
//! of a physical register becomes an operand that is fixed there.

mod flow;
mod names;
mod operands;

use regcolor_core::index::{Id, IdVec};
use regcolor_core::ir::{self, Function, FunctionBuilder, Value};
use regcolor_core::machine::RegSet;
use regcolor_core::text::Spans;
use rustc_hash::FxHashMap;

use crate::error::{Refusal, refuse, span_of};
use crate::registers::{Physical, Registers};
use crate::syntax::{self, Header};
use crate::tables::Opcode;
use crate::target::Description;
use crate::{Module, frame};
pub(crate) use flow::{Edge, Flow, Route};
use names::Names;
pub(crate) use operands::{Fill, Form, Line};

/// What a round trip through text loses, or an allocator would have to treat specially.
const REFUSED: [(&str, &str); 9] = [
    ("EH_LABEL", "exceptions"),
    ("INLINEASM_BR", "`asm goto`"),
    ("EH_SjLj_Setup", "`__builtin_setjmp`"),
    ("STATEPOINT", "statepoints"),
    ("STACKMAP", "stack maps"),
    ("PATCHPOINT", "patch points"),
    ("BUNDLE", "bundles"),
    ("REG_SEQUENCE", "register tuples"),
    ("EXTRACT_SUBREG", "`EXTRACT_SUBREG`"),
];

/// A function that was read from MIR, and can be written back with an allocation.
#[derive(Debug)]
pub struct MirFunction<'t> {
    function: Function,
    spans: Spans,
    pub(crate) source: Source<'t>,
    pub(crate) flow: Flow,
    /// For each block, what is written back.
    pub(crate) lines: IdVec<ir::Block, Vec<Line>>,
}

/// The text of a function, and what it is read against.
#[derive(Debug)]
pub(crate) struct Source<'t> {
    pub(crate) description: &'static Description,
    pub(crate) registers: &'static Registers,
    pub(crate) header: Header<'t>,
    pub(crate) blocks: IdVec<ir::Block, syntax::Block<'t>>,
    /// The name of each virtual register's class.
    classes: FxHashMap<&'t str, &'t str>,
    reserved: RegSet,
}

impl<'t> MirFunction<'t> {
    /// The function, in strict SSA but for values that LLVM leaves undefined.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// The function, and where its parts are in the module's text.
    pub fn into_parts(self) -> (Function, Spans) {
        (self.function, self.spans)
    }

    /// Where its parts are in the module's text.
    pub fn spans(&self) -> &Spans {
        &self.spans
    }

    pub(crate) fn read(module: &Module<'t>, header: Header<'t>) -> Result<Self, Refusal<'t>> {
        let (source, name) = (Source::new(module, header.clone())?, header.name());
        let flow = Flow::new(&source)?;
        let mut builder = FunctionBuilder::new(name, source.registers.machine.clone());
        builder.reserve(source.reserved);
        let names = Names::new(&source, &mut builder)?;

        let mut reader = operands::Reader::new(module, &source, &names, builder);
        let mut lines = IdVec::default();
        for block in source.blocks.ids() {
            let params: Vec<Value> = names.phis[block].iter().map(|phi| phi.value).collect();
            reader.builder.block(&params);
            reader.builder.set_label(block, &format!("bb.{}", source.blocks[block].number));
            lines.push(reader.block(block)?);
            for edge in &flow.edges[block] {
                let arg = |phi: &names::Phi<'t>| names.argument(phi, source.blocks[block].number);
                let args =
                    names.phis[edge.target].iter().map(arg).collect::<Result<Vec<_>, _>>()?;
                let mut new = reader.builder.edge(edge.target, &args);
                new.probability(edge.probability).splittable(edge.route != Route::Unsplittable);
            }
        }

        let span = |text| span_of(module.text, text);
        let labels = source.blocks.iter().map(|block| span(block.label)).collect();
        let spans =
            Spans::new(span(name), reader.texts.iter().map(|&it| span(it)).collect(), labels);
        let function = reader
            .builder
            .finish()
            .map_err(|error| Refusal(&module.text[spans.of(error.site)], error.cause))?;
        Ok(Self { function, spans, source, flow, lines })
    }
}

impl<'t> Source<'t> {
    fn new(module: &Module<'t>, header: Header<'t>) -> Result<Self, Refusal<'t>> {
        let description = module.description;
        let blocks: IdVec<ir::Block, _> = syntax::blocks(header.body())?.into_iter().collect();
        if blocks.is_empty() {
            return refuse(header.name(), "it has no block");
        }
        let insts = || blocks.iter().flat_map(|block| &block.insts);
        for inst in insts() {
            if let Some((_, what)) = REFUSED.iter().find(|refused| refused.0 == inst.opcode) {
                return refuse(inst.text, format!("regcolor cannot handle {what}"));
            }
            if !description.tables.opcodes.contains_key(inst.opcode) {
                let (isa, version) = (description.isa.name, description.tables.version);
                let cause = format!("`{}` is no opcode of LLVM {version} for {isa}", inst.opcode);
                return refuse(
                    inst.opcode,
                    cause + "; docs/llvm.md says how to generate other tables",
                );
            }
        }

        let listed =
            header.values("registers", "id").into_iter().zip(header.values("registers", "class"));
        let mut classes: FxHashMap<_, _> = listed.collect();
        let mentions = || {
            insts()
                .filter(|it| !it.is_debug())
                .flat_map(|it| it.registers().map(move |r| (it, r.1)))
        };
        classes.extend(mentions().filter_map(|(_, it)| Some((it.name, it.class?))));
        let misfit = |registers: &Registers| {
            mentions().find_map(|(inst, it)| {
                let cause = match (it.is_virtual, classes.get(it.name)) {
                    (true, None) => format!("`%{}` has no class", it.name),
                    (true, Some(class)) if !registers.classes.contains_key(class) => {
                        format!("regcolor cannot handle the register class `{class}`")
                    }
                    (false, _)
                        if registers
                            .physical
                            .get(it.name)
                            .is_none_or(|&it| it == Physical::TooWide) =>
                    {
                        format!("regcolor cannot handle the register `${}`", it.name)
                    }
                    _ => return None,
                };
                Some(Refusal(inst.text, cause))
            })
        };
        let mut registers = refuse(header.name(), "the target has no registers");
        for layout in &description.layouts {
            registers = registers.or_else(|_| misfit(layout).map_or(Ok(layout), Err));
        }
        let registers = registers?;
        let reserved =
            frame::reserved(description.isa, registers, &header, module.attributes(header.name()));
        Ok(Self { description, registers, header, blocks, classes, reserved })
    }

    pub(crate) fn opcode(&self, inst: &syntax::Inst<'_>) -> &'static Opcode {
        &self.description.tables.opcodes[inst.opcode]
    }

    /// The class of a virtual register that an instruction names.
    pub(crate) fn class(&self, name: &str) -> &'static crate::registers::RegClass {
        &self.registers.classes[self.classes[name]]
    }

    /// The whole register that the physical `name` is in, unless that is reserved.
    pub(crate) fn allocatable(&self, name: &str) -> Option<regcolor_core::machine::Reg> {
        self.registers.whole(name).filter(|&reg| !self.reserved.contains(reg))
    }

    pub(crate) fn entry() -> ir::Block {
        ir::Block::new(0)
    }
}
