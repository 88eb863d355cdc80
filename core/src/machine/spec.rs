//! The written form of a machine.

use std::collections::BTreeMap;

/// A machine as people write it. `docs/cost-model.md` describes each key.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
#[non_exhaustive]
pub struct MachineSpec {
    /// The machine's name.
    pub name: String,
    /// The registers that a call preserves.
    pub callee_saved: Vec<String>,
    /// The registers that no allocator may use.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Vec::is_empty"))]
    pub reserved: Vec<String>,
    /// Registers besides the callee-saved ones that the peers should try last.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Vec::is_empty"))]
    pub discouraged: Vec<String>,
    /// The condition flags: a reserved register that calls and XOR swaps destroy.
    pub flags: Option<String>,
    /// The banks. One that a class names and this list lacks can only move, load and store.
    #[cfg_attr(feature = "serde", serde(rename = "bank"))]
    pub banks: Vec<BankSpec>,
    /// The classes. They declare the registers.
    #[cfg_attr(feature = "serde", serde(rename = "class"))]
    pub classes: Vec<ClassSpec>,
    /// For each register that has sub-registers, each part's name and register.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "BTreeMap::is_empty"))]
    pub parts: BTreeMap<String, BTreeMap<String, String>>,
}

/// What a bank can do besides moves, loads and stores.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
#[non_exhaustive]
pub struct BankSpec {
    /// The bank's name.
    pub name: String,
    /// Whether one instruction exchanges two registers.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "std::ops::Not::not"))]
    pub swap: bool,
    /// Whether three XORs exchange two registers.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "std::ops::Not::not"))]
    pub xor: bool,
    /// The other banks that one instruction can copy its registers to.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Vec::is_empty"))]
    pub moves_to: Vec<String>,
}

/// A class of registers.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct ClassSpec {
    /// The class's name.
    pub name: String,
    /// The name of its bank.
    pub bank: String,
    /// The size of each register in bytes, which is also its spill size.
    pub size: u32,
    /// Its registers, in order of preference.
    pub registers: Vec<String>,
    /// Makes the class unspillable: its values reach memory through the class named here.
    pub copy_to: Option<String>,
    /// Registers to reserve. Every class that lists one of them must reserve it too.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub reserved: Vec<String>,
}

impl MachineSpec {
    /// A machine with these classes, and no register that is callee-saved or reserved.
    ///
    /// ```
    /// use regcolor_core::machine::{ClassSpec, Machine, MachineSpec};
    ///
    /// let registers = ["a", "b", "s"].map(String::from).to_vec();
    /// let mut spec = MachineSpec::new("toy", vec![ClassSpec::new("int", "int", 8, registers)]);
    /// spec.callee_saved = vec!["s".into()];
    /// assert_eq!(Machine::new(spec)?.call_clobbers().len(), 2);
    /// # Ok::<(), regcolor_core::machine::MachineError>(())
    /// ```
    pub fn new(name: &str, classes: Vec<ClassSpec>) -> Self {
        Self { name: name.into(), classes, ..Self::default() }
    }
}

impl BankSpec {
    /// A bank that can only move, load and store.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

impl ClassSpec {
    /// A spillable class.
    pub fn new(name: &str, bank: &str, size: u32, registers: Vec<String>) -> Self {
        let (name, bank) = (name.into(), bank.into());
        Self { name, bank, size, registers, copy_to: None, reserved: Vec::new() }
    }
}
