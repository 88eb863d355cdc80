//! RV64GC.

use super::{BankCode, Isa};

pub(super) static ISA: Isa = Isa {
    name: "riscv64",
    tables: include_str!("../../tables/riscv64.txt"),
    layouts: &[&[
        BankCode {
            name: "int",
            class: "gpr",
            size: 8,
            store: "SD {a}, {slot}, 0 :: (store (s64) into {slot})",
            load: "{a} = LD {slot}, 0 :: (load (s64) from {slot})",
            swap: None,
            xor: Some("{a} = XOR {a}, {b}"),
        },
        BankCode {
            name: "float",
            class: "fpr64",
            size: 8,
            store: "FSD {a}, {slot}, 0 :: (store (s64) into {slot})",
            load: "{a} = FLD {slot}, 0 :: (load (s64) from {slot})",
            swap: None,
            xor: None,
        },
    ]],
    link_register: "x1",
    frame_pointer: "x8",
    base_pointer: "x9",
    jump: "PseudoBR {block}",
};
