//! The machine code in an ELF file: its size, its functions, and which instructions are moves.

use std::path::Path;

use object::{Architecture, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

use super::Outcome;

pub(crate) struct Code {
    architecture: Architecture,
    /// The address and the bytes of each section of code.
    sections: Vec<(u64, Vec<u8>)>,
    /// The address, the size and the name of each function, in order.
    functions: Vec<(u64, u64, String)>,
}

impl Code {
    pub(crate) fn read(path: &Path) -> Outcome<Self> {
        let bytes = std::fs::read(path)?;
        let file = object::File::parse(&*bytes)?;
        let mut code =
            Self { architecture: file.architecture(), sections: Vec::new(), functions: Vec::new() };
        for section in file.sections().filter(|section| section.kind() == SectionKind::Text) {
            code.sections.push((section.address(), section.data()?.into()));
        }
        for symbol in
            file.symbols().filter(|it| it.kind() == SymbolKind::Text && it.is_definition())
        {
            let name = String::from_utf8_lossy(symbol.name_bytes()?).into();
            code.functions.push((symbol.address(), symbol.size(), name));
        }
        code.functions.sort_unstable();
        Ok(code)
    }

    /// The bytes in its sections of code.
    pub(crate) fn size(&self) -> u64 {
        self.sections.iter().map(|section| section.1.len() as u64).sum()
    }

    /// The name and the bytes of each function.
    pub(crate) fn function_sizes(&self) -> impl Iterator<Item = (&str, u64)> {
        self.functions.iter().map(|(_, size, name)| (&**name, *size))
    }

    /// The code from `address` to the end of its section.
    pub(crate) fn at(&self, address: u64) -> Option<&[u8]> {
        self.sections.iter().find_map(|(start, bytes)| {
            bytes.get(address.checked_sub(*start)? as usize..).filter(|rest| !rest.is_empty())
        })
    }

    /// The names of the function that `address` is in. Aliases give it several.
    pub(crate) fn names_at(&self, address: u64) -> impl Iterator<Item = &str> {
        let earlier = &self.functions[..self.functions.partition_point(|it| it.0 <= address)];
        let start = earlier.last().map(|function| function.0);
        let same = earlier.iter().rev().take_while(move |function| Some(function.0) == start);
        same.filter(move |(start, size, _)| address < start + size).map(|function| &*function.2)
    }

    /// Whether `bytes` begin with an instruction that copies a register to another of its bank.
    pub(crate) fn is_move(&self, bytes: &[u8]) -> bool {
        let word = || bytes.iter().take(4).rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        match self.architecture {
            Architecture::X86_64 => is_x86_move(bytes),
            Architecture::Aarch64 => is_aarch64_move(word()),
            Architecture::Riscv64 => is_riscv_move(word()),
            _ => false,
        }
    }
}

/// `mov`, `xchg`, `movaps`, `movapd` or `movdqa` between registers, also in their VEX forms.
fn is_x86_move(bytes: &[u8]) -> bool {
    let has_two_registers = |modrm: u8| modrm >> 6 == 3;
    let is_vector_move = |has_66: bool, opcode| {
        matches!(opcode, 0x28 | 0x29) || has_66 && matches!(opcode, 0x6f | 0x7f)
    };
    let (has_66, bytes) = bytes.strip_prefix(&[0x66]).map_or((false, bytes), |rest| (true, rest));
    let (rex, bytes) = match bytes {
        [rex @ 0x40..=0x4f, rest @ ..] => (*rex, rest),
        _ => (0, bytes),
    };
    match *bytes {
        [0x87..=0x8b, modrm, ..] => has_two_registers(modrm),
        // The short form of `xchg`. With rax on both sides it is `nop`.
        [opcode @ 0x90..=0x97, ..] => opcode != 0x90 || rex & 1 == 1,
        [0x0f, opcode, modrm, ..] => is_vector_move(has_66, opcode) && has_two_registers(modrm),
        [0xc5, fields, opcode, modrm, ..]
        | [
            0xc4,
            0x01 | 0x21 | 0x41 | 0x61 | 0x81 | 0xa1 | 0xc1 | 0xe1,
            fields,
            opcode,
            modrm,
            ..,
        ] => is_vector_move(fields & 3 == 1, opcode) && has_two_registers(modrm),
        _ => false,
    }
}

/// `orr` with the zero register, `fmov` between float registers, or a vector's `orr` with itself.
fn is_aarch64_move(word: u32) -> bool {
    let (first, second) = (word >> 5 & 31, word >> 16 & 31);
    (word & 0x7fe0_ffe0 == 0x2a00_03e0 && second != 31)
        || word & 0xff3f_fc00 == 0x1e20_4000
        || (word & 0xbfe0_fc00 == 0x0ea0_1c00 && first == second)
}

/// `c.mv`, `addi` of 0, or `fsgnj` of a register with itself.
fn is_riscv_move(word: u32) -> bool {
    let (first, second) = (word >> 15 & 31, word >> 20 & 31);
    (word & 0xf003 == 0x8002 && word >> 2 & 31 != 0)
        || (word & 0xfff0_707f == 0x0000_0013 && first != 0)
        || (word & 0xfc00_707f == 0x2000_0053 && first == second)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line has what an assembler makes of its instruction, and `+` if that is a move.
    fn check(architecture: Architecture, listing: &str) {
        let code = Code { architecture, sections: Vec::new(), functions: Vec::new() };
        for line in listing.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let hex = line[2..].split(' ').next().unwrap();
            let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
            let bytes: Vec<u8> = (0..hex.len()).step_by(2).map(byte).collect();
            assert_eq!(code.is_move(&bytes), line.starts_with('+'), "{line}");
        }
    }

    #[test]
    fn on_x86_64_only_copies_within_a_bank_are_moves() {
        let listing = "
            + 4889c3 movq %rax, %rbx
            + 4489c0 movl %r8d, %eax
            + 6689c3 movw %ax, %bx
            + 4088c6 movb %al, %sil
            + 4887cb xchgq %rbx, %rcx
            + 4990 xchgq %rax, %r8
            + 440f28c8 movaps %xmm0, %xmm9
            + 660f6fc8 movdqa %xmm0, %xmm1
            + c5fc28c8 vmovaps %ymm0, %ymm1
            + c441796fd1 vmovdqa %xmm9, %xmm10
            - 90 nop
            - 488b18 movq (%rax), %rbx
            - b801000000 movl $1, %eax
            - 66480f6ec0 movq %rax, %xmm0
            - 64488b042528000000 movq %fs:0x28, %rax
            - 0f290424 movaps %xmm0, (%rsp)
            - c4e27128d0 vpmuldq %xmm0, %xmm1, %xmm2
        ";
        check(Architecture::X86_64, listing);
    }

    #[test]
    fn on_aarch64_only_copies_within_a_bank_are_moves() {
        let listing = "
            + e00313aa mov x0, x19
            + e103022a mov w1, w2
            + 0041601e fmov d0, d8
            + 2040201e fmov s0, s1
            + 201ca14e mov v0.16b, v1.16b
            - e0031faa mov x0, xzr
            - 200080d2 mov x0, #1
            - 2000679e fmov d0, x1
            - 200002aa orr x0, x1, x2
            - 201ca24e orr v0.16b, v1.16b, v2.16b
        ";
        check(Architecture::Aarch64, listing);
    }

    #[test]
    fn on_riscv64_only_copies_within_a_bank_are_moves() {
        let listing = "
            + 2685 c.mv a0, s1
            + 13850400 addi a0, s1, 0
            + 53058422 fmv.d fa0, fs0
            + 53058420 fmv.s fa0, fs0
            - 8280 ret
            - 0145 li a0, 0
            - 13854406 addi a0, s1, 100
            - 530505e2 fmv.x.d a0, fa0
            - 5385c522 fsgnj.d fa0, fa1, fa2
        ";
        check(Architecture::Riscv64, listing);
    }
}
