//! One instruction with its registers filled in.

use regcolor_core::ir::{Block, Inst, Value};
use regcolor_core::machine::{Reg, RegSet};

use super::{Code, Writer};
use crate::read::{Fill, Form, Line};
use crate::syntax::{self, Register};
use crate::target::x86_64::{self, Address};

impl Writer<'_, '_> {
    /// `latest` is the instruction whose results are still where it wrote them.
    pub(super) fn line(&self, block: Block, line: &Line, latest: Option<Inst>) -> Option<Code> {
        let (function, text) = (self.mir.function(), &self.source.blocks[block].insts[line.index]);
        let Some(inst) = line.inst else { return Some(self.annotation(text, line, latest)) };
        let mut regs = self.regs(inst);
        let commuted = function.commutable(inst).filter(|_| self.commuted.contains(&inst));
        if let Some([a, b]) = commuted {
            regs.swap(a, b);
        }
        let placed = |is_def| {
            let operands = function.operands(inst).iter().zip(&regs);
            operands.filter(|it| it.0.is_def() == is_def).map(|it| *it.1).collect::<RegSet>()
        };
        let (reads, writes) = (placed(false), placed(true) | function.clobbers(inst));
        let mut operands = self.operands(text, line, &regs);
        let whole = |number: usize| match line.fills[number] {
            Fill::Operand(operand) => self.source.registers.machine.reg_name(regs[operand]),
            _ => "noreg",
        };

        let text = match line.form {
            Form::Plain if commuted.is_some() => {
                if let Some(condition) =
                    operands.get_mut(3).filter(|_| x86_64::is_conditional_move(text.opcode))
                {
                    *condition = (condition.parse().unwrap_or(0u8) ^ 1).to_string();
                }
                text.with(&operands)
            }
            Form::Address(_) if whole(0) == whole(1) => text.with(&operands),
            Form::Address(Address { base: Some(_), index: Some(2), .. })
                if whole(0) == whole(2) =>
            {
                operands.swap(1, 2);
                text.with(&operands)
            }
            Form::Address(Address { opcode, base, index, scale, offset }) => {
                let [base, index] = [base, index]
                    .map(|it| it.map_or("$noreg".into(), |it| format!("renamable ${}", whole(it))));
                let operands = [
                    operands.remove(0),
                    base,
                    scale.to_string(),
                    index,
                    offset.to_string(),
                    "$noreg".into(),
                ];
                syntax::Inst { opcode, flags: "", ..text.clone() }.with(&operands)
            }
            Form::Partial => {
                operands.extend([
                    format!("implicit ${}", whole(0)),
                    format!("implicit-def ${}", whole(0)),
                ]);
                text.with(&operands).replace("renamable ", "")
            }
            Form::Insert => {
                let index =
                    text.operands.last().map_or("", |it| it.text.trim_start_matches("%subreg."));
                let part = self.source.description.tables.part(whole(0), index).unwrap_or(whole(0));
                let input =
                    operands.get(2).map_or(String::new(), |it| it.replace("renamable ", ""));
                let undef = if matches!(line.fills.get(1), Some(Fill::Undefined(_))) {
                    "undef "
                } else {
                    ""
                };
                format!("${part} = COPY {input}, implicit {undef}${0}, implicit-def ${0}", whole(0))
            }
            Form::Plain => text.with(&operands),
        };
        Some(Code { text, reads, writes, is_pure: function.remat(inst).is_some() })
    }

    /// The definition of the constant `value`, for the register `to`.
    pub(super) fn remat(&self, value: Value, to: Reg) -> Code {
        let (block, line) = self.constants[&value];
        let original = &self.source.blocks[block].insts[line.index];
        let operands = self.operands(original, line, &[to]);
        let text = match x86_64::ZERO {
            [harsh, gentle] if original.opcode == harsh => format!("{} = {gentle}", operands[0]),
            _ => syntax::Inst { attributes: Vec::new(), ..original.clone() }.with(&operands),
        };
        Code { text, reads: RegSet::EMPTY, writes: RegSet::of(to), is_pure: true }
    }

    fn operands(&self, text: &syntax::Inst<'_>, line: &Line, regs: &[Reg]) -> Vec<String> {
        // LLVM may change the registers that it chose itself, but not these.
        let is_renamable = text.opcode != "INLINEASM"
            && !text.opcode.ends_with("_NOREX")
            && !text.text.contains("sub_8bit_hi");
        let operand = |(number, (operand, &fill)): (usize, (&syntax::Operand<'_>, &Fill))| {
            let Some(register) = operand.register else { return operand.text.into() };
            let placed = |it: Register<'_>, name, is_renamable| {
                it.placed(name, number < text.results, is_renamable).to_string()
            };
            match fill {
                Fill::Operand(operand) => {
                    placed(register, self.name(register, regs[operand]), is_renamable)
                }
                Fill::HighByte(operand) => {
                    let whole = self.source.registers.machine.reg_name(regs[operand]);
                    placed(
                        register,
                        self.source
                            .description
                            .tables
                            .part(whole, x86_64::HIGH_BYTE)
                            .unwrap_or(whole),
                        false,
                    )
                }
                Fill::Undefined(_) if !register.is_virtual => {
                    placed(Register { is_undef: true, ..register }, register.name, false)
                }
                Fill::Undefined(tied) => {
                    let reg = tied.map_or_else(|| self.any_register(register, regs), |it| regs[it]);
                    placed(
                        Register { is_undef: true, ..register },
                        self.name(register, reg),
                        is_renamable,
                    )
                }
                Fill::Physical(name) => placed(register, name, false),
                // What LLVM knew about the ends of live ranges no longer holds.
                _ if register.is_def => operand.text.into(),
                _ => operand.text.replacen("killed ", "", 1),
            }
        };
        text.operands.iter().zip(&line.fills).enumerate().map(operand).collect()
    }

    /// The physical register that the virtual `register` is if its value is in `reg`.
    fn name(&self, register: Register<'_>, reg: Reg) -> &'static str {
        let name = self.source.class(register.name).name(reg);
        register
            .part
            .and_then(|part| self.source.description.tables.part(name, part))
            .unwrap_or(name)
    }

    /// A register of the class of an undefined input. One that the instruction has already is avoided,
    /// for it may be an early result's.
    fn any_register(&self, register: Register<'_>, taken: &[Reg]) -> Reg {
        let (function, class) = (self.mir.function(), self.source.class(register.name).constraint);
        let members = (function.machine().members(class) & function.allocatable())
            .avoid(function.unused_callee_saved());
        members.avoid(taken.iter().copied().collect()).first().unwrap_or_default()
    }

    /// A line that makes no code. A variable keeps its location if it follows the definition.
    fn annotation(&self, text: &syntax::Inst<'_>, line: &Line, latest: Option<Inst>) -> Code {
        let results = latest
            .into_iter()
            .flat_map(|inst| self.mir.function().operands(inst).iter().zip(self.regs(inst)));
        let results: Vec<_> =
            results.filter(|it| it.0.is_def()).map(|it| (it.0.value, it.1)).collect();
        let operand = |(operand, fill): (&syntax::Operand<'_>, &Fill)| match fill {
            Fill::Whereabouts(value) => {
                let reg = results.iter().find(|it| Some(it.0) == *value).map(|it| it.1);
                format!(
                    "${}",
                    reg.map_or("noreg", |reg| self.source.registers.machine.reg_name(reg))
                )
            }
            _ => operand.text.into(),
        };
        let operands: Vec<String> = text.operands.iter().zip(&line.fills).map(operand).collect();
        Code { text: text.with(&operands), ..Code::default() }
    }
}
