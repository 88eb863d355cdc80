//! What LLVM forgets when it prints a function as MIR and reads it again.
//!
//! Such a function can be read and allocated, but it would be compiled wrongly with any allocator.

use crate::error::{MirError, Refusal};
use crate::syntax::Header;
use crate::{Module, Target};

impl Module<'_> {
    /// Accepts one of [`Self::functions`] if LLVM can finish compiling it from its MIR.
    pub fn check_round_trip(&self, number: usize) -> Result<(), MirError> {
        let header = Header::parse(self.document(number));
        let (name, body) = (header.name(), header.body());
        let (definition, attributes) = (self.definition(name), self.attributes(name));
        let has_feature = |feature: &str| attributes.split([',', '"']).any(|it| it == feature);
        let has_opcode = |opcodes: &[&str]| {
            body.split_whitespace().any(|word| opcodes.iter().any(|it| word.starts_with(it)))
        };
        let is_riscv = self.target() == Target::Riscv64;
        let losses = [
            (
                has_opcode(&["RDFLAGS", "WRFLAGS", "PUSHF", "POPF"]),
                "that reading or writing the flags takes room on the stack",
            ),
            (
                definition.split(' ').any(|word| word.ends_with("tailcc")),
                "the stack that `tailcc` reserves for tail calls",
            ),
            (
                header.values("frameInfo", "stackProtector").iter().any(|it| !it.is_empty()),
                "which objects the stack protector must guard",
            ),
            (
                is_riscv && has_feature("+f") && !has_feature("+d") && body.contains("fpr"),
                "that the float registers have 32 bits without the D extension",
            ),
            (is_riscv && has_feature("+e"), "which registers RV64E lacks"),
            (
                self.has_module_assembly && is_riscv,
                "the extensions that top-level assembly may use",
            ),
        ];
        match losses.into_iter().find(|loss| loss.0) {
            Some((_, what)) => {
                let cause = format!("the route through MIR loses {what}; use `--via plugin`");
                Err(Refusal(name, cause).within(self.text, Some(name)))
            }
            None => Ok(()),
        }
    }
}
