//! x86-64, and the instructions that have another form for when a tie or the flags are in the way.

use super::{BankCode, Isa};

/// XOR swaps are not offered, and so no edit touches the flags.
const INT: BankCode = BankCode {
    name: "int",
    class: "gr64",
    size: 8,
    store: "MOV64mr {slot}, 1, $noreg, 0, $noreg, {a} :: (store (s64) into {slot})",
    load: "{a} = MOV64rm {slot}, 1, $noreg, 0, $noreg :: (load (s64) from {slot})",
    swap: Some("{a}, {b} = XCHG64rr {a}, {b}"),
    xor: None,
};

const SSE: BankCode = BankCode {
    name: "vector",
    class: "vr128",
    size: 16,
    store: "MOVAPSmr {slot}, 1, $noreg, 0, $noreg, {a} :: (store (s128) into {slot})",
    load: "{a} = MOVAPSrm {slot}, 1, $noreg, 0, $noreg :: (load (s128) from {slot})",
    swap: None,
    xor: None,
};

/// Its slots are aligned to 16 bytes only, so that they never make LLVM realign the frame.
const AVX: BankCode = BankCode {
    class: "vr256",
    size: 32,
    store: "VMOVUPSYmr {slot}, 1, $noreg, 0, $noreg, {a} :: (store (s256) into {slot}, align 16)",
    load: "{a} = VMOVUPSYrm {slot}, 1, $noreg, 0, $noreg :: (load (s256) from {slot}, align 16)",
    ..SSE
};

const X87: BankCode = BankCode {
    name: "x87",
    class: "rfp80",
    size: 16,
    store: "ST_FpP80m {slot}, 1, $noreg, 0, $noreg, {a}, implicit-def dead $fpsw, implicit $fpcw \
            :: (store (s80) into {slot}, align 16)",
    load: "{a} = LD_Fp80m {slot}, 1, $noreg, 0, $noreg, implicit-def dead $fpsw, implicit $fpcw \
           :: (load (s80) from {slot}, align 16)",
    swap: None,
    xor: None,
};

pub(super) static ISA: Isa = Isa {
    name: "x86-64",
    tables: include_str!("../../tables/x86-64.txt"),
    layouts: &[&[INT, SSE, X87], &[INT, AVX, X87]],
    link_register: "",
    frame_pointer: "rbp",
    base_pointer: "rbx",
    jump: "JMP_1 {block}",
};

/// The index of `ah`, the one sub-register that does not begin at its register's lowest bit.
pub(crate) const HIGH_BYTE: &str = "sub_8bit_hi";
/// LLVM's class of the registers that have such a byte, and its class of those bytes.
pub(crate) const WITH_HIGH_BYTE: &str = "gr64_abcd";
pub(crate) const HIGH_BYTES: &str = "gr8_abcd_h";
/// An instruction that zeroes a register and destroys the flags, and one that spares them.
pub(crate) const ZERO: [&str; 2] = ["MOV32r0", "MOV32ri 0"];
/// It writes a low byte and reads no register, so it can write straight into a wider value.
pub(crate) const SET_BYTE: &str = "SETCCr";

/// Whether `opcode` can name `ah`.
pub(crate) fn reads_high_byte(opcode: &str) -> bool {
    opcode.starts_with("MOV") && opcode.ends_with("rr8_NOREX")
}

/// A conditional move commutes if its condition, which is operand 3, is inverted.
pub(crate) fn is_conditional_move(opcode: &str) -> bool {
    ["CMOV16rr", "CMOV32rr", "CMOV64rr"].contains(&opcode)
}

/// An addition or a shift as `LEA` computes it, which needs no tie and sets no flags.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Address {
    pub(crate) opcode: &'static str,
    /// The numbers of the operands that become the base and the index.
    pub(crate) base: Option<usize>,
    pub(crate) index: Option<usize>,
    pub(crate) scale: i64,
    pub(crate) offset: i64,
}

impl Address {
    /// The form of `opcode`, whose operand 2 is `immediate` if it is a number.
    pub(crate) fn of(opcode: &str, immediate: Option<i64>) -> Option<Self> {
        let lea = if opcode.contains("64r") { "LEA64r" } else { "LEA64_32r" };
        let sum = Self { opcode: lea, base: Some(1), index: None, scale: 1, offset: 0 };
        Some(match (opcode.trim_end_matches("_DB"), immediate) {
            ("ADD32rr" | "ADD64rr", _) => Self { index: Some(2), ..sum },
            ("ADD32ri" | "ADD64ri32", Some(offset)) => Self { offset, ..sum },
            ("INC32r" | "INC64r", _) => Self { offset: 1, ..sum },
            ("DEC32r" | "DEC64r", _) => Self { offset: -1, ..sum },
            ("SHL32ri" | "SHL64ri", Some(bits @ 1..=3)) => {
                Self { base: None, index: Some(1), scale: 1 << bits, ..sum }
            }
            _ => return None,
        })
    }
}
