//! Modules that are no WASI commands: the host calls their exports, and prints all that they do.

use std::path::Path;
use std::process::Command;

use rand::{Rng, SeedableRng};
use rayon::prelude::*;
use regcolor_core::allocation::{Allocation, Location};
use regcolor_core::analysis::Context;
use regcolor_core::ir::Function;
use regcolor_llvm::Target;
use regcolor_regalloc2::Converted;
use serde_json::json;

use super::Wasmtime;
use super::record::{Recording, text, triple};
use crate::hosts::Cache;
use crate::{DEFAULT_STRATEGIES, registry};

struct Subject<'a> {
    wasmtime: &'a Wasmtime,
    folder: tempfile::TempDir,
    recording: Recording,
    functions: Vec<Converted>,
}

fn wasmtime() -> Wasmtime {
    Wasmtime::install(&Cache::usual(), &()).unwrap()
}

fn allocate(spec: &str, function: &Function) -> Allocation {
    registry().allocator(spec).unwrap().allocate(&Context::new(function)).unwrap()
}

impl<'a> Subject<'a> {
    fn new(wasmtime: &'a Wasmtime, module: &[u8]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("module");
        std::fs::write(&path, module).unwrap();
        let recording =
            wasmtime.record(&path, Target::native().unwrap(), folder.path(), &()).unwrap();
        Self { wasmtime, functions: recording.convert().unwrap(), folder, recording }
    }

    fn observe(&self, compiled: &Path) -> String {
        let request = json!({ "call_exports": { "triple": triple(Target::native().unwrap()), "compiled": text(compiled) }});
        let line = self.wasmtime.command_line(&request);
        let output = Command::new(&line[0]).args(&line[1..]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn with(&self, output: impl Fn(&Converted) -> regalloc2::Output) -> String {
        let outputs = self.functions.iter().map(output).collect();
        self.observe(
            &self.wasmtime.replay(&self.recording, outputs, self.folder.path(), &()).unwrap(),
        )
    }

    /// Asserts that the module does the same under each main strategy as under Ion, and returns that.
    fn agreed_output(&self, name: &str) -> String {
        for (function, ion) in self.functions.iter().zip(&self.recording.ion) {
            let checked = function.allocation(&ion.output).and_then(|it| function.output(it));
            assert!(checked.is_ok(), "{name} with ion: {checked:?}");
        }
        let expected = self.observe(&self.recording.compiled);
        for spec in &DEFAULT_STRATEGIES[..4] {
            let found =
                self.with(|function| function.output(allocate(spec, function.function())).unwrap());
            // Whether a deep recursion overflows the stack depends on the size of its frames.
            let end =
                |text: &str| text.lines().position(|line| line.ends_with("overflowed the stack"));
            let common = end(&expected).into_iter().chain(end(&found)).min().unwrap_or(usize::MAX);
            let [found, expected] =
                [&found, &expected].map(|text| Vec::from_iter(text.lines().take(common)));
            assert_eq!(found, expected, "{name} with {spec}");
        }
        expected
    }
}

#[test]
#[ignore = "builds the Wasmtime host"]
fn simd_multiple_results_tail_calls_traps_and_exceptions_give_ions_output() {
    let wasmtime = wasmtime();
    let cases: [(&str, &str, &[&str]); 5] = [
        ("simd", include_str!("cases/simd.wat"), &["\"known\" returned [\"I32(1539)\"]"]),
        ("results", include_str!("cases/results.wat"), &["\"known\" returned [\"I64(1800)\"]"]),
        (
            "tail-calls",
            include_str!("cases/tail-calls.wat"),
            &["\"known\" returned [\"I64(1000078)\"]"],
        ),
        (
            "traps",
            include_str!("cases/traps.wat"),
            &[
                "divide by zero",
                "out of bounds memory",
                "unreachable",
                "type mismatch",
                "\"progress\" is I64(2520)",
            ],
        ),
        (
            "exceptions",
            include_str!("cases/exceptions.wat"),
            &["\"known\" returned [\"I64(1215)\"]", "\"uncaught\" trapped"],
        ),
    ];
    for (name, text, expected) in cases {
        let output = Subject::new(&wasmtime, text.as_bytes()).agreed_output(name);
        assert!(expected.iter().all(|part| output.contains(part)), "{name}: {output}");
    }
}

#[test]
#[ignore = "builds the Wasmtime host"]
fn a_wrong_allocation_is_refused_and_without_the_check_changes_the_output() {
    let wasmtime = wasmtime();
    let module = r#"(module
        (func $less (param i64 i64) (result i64) (i64.sub (local.get 0) (local.get 1)))
        (func (export "known") (result i64) (call $less (i64.const 50) (i64.const 8))))"#;
    let subject = Subject::new(&wasmtime, module.as_bytes());
    assert!(subject.agreed_output("less").contains("I64(42)"));

    // The subtraction reads its first input twice.
    let wrong = |function: &Function| {
        let mut allocation = allocate("chordal-scan", function);
        if function.name() == "less" {
            let reads =
                |&inst: &_| function.operands(inst).iter().filter(|it| it.reads()).count() == 2;
            let inst = function.insts().find(reads).unwrap();
            let inputs =
                function.operand_span(inst).filter(|&index| function.all_operands()[index].reads());
            let [first, second] = Vec::from_iter(inputs)[..] else { unreachable!() };
            assert!(matches!(allocation.operands[first], Location::Reg(_)));
            allocation.operands[second] = allocation.operands[first];
        }
        allocation
    };
    let refused = subject.functions.iter().filter(|it| it.output(wrong(it.function())).is_err());
    assert_eq!(refused.count(), 1);
    let output = subject.with(|it| it.unchecked_output(wrong(it.function())).unwrap());
    assert!(output.contains("I64(0)") && !output.contains("I64(42)"), "{output}");
}

/// A module with no imports, whose functions all end and are all exported.
fn generated_module(seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; 8_000 << (seed % 4)];
    rand_pcg::Pcg64::seed_from_u64(seed).fill_bytes(&mut bytes);
    let config = wasm_smith::Config {
        max_imports: 0,
        min_types: 3,
        max_types: 10,
        min_funcs: 6,
        max_funcs: 16,
        max_globals: 10,
        max_tags: 3,
        max_data_segments: 2,
        max_element_segments: 2,
        max_elements: 10,
        max_table_elements: 100,
        max_instructions: 1000,
        max_memory32_bytes: 1 << 20,
        max_memory64_bytes: 1 << 20,
        memory_max_size_required: true,
        table_max_size_required: true,
        export_everything: true,
        allow_start_export: false,
        // Which NaN an operation returns is open, so two correct compilations may differ in it.
        canonicalize_nans: true,
        relaxed_simd_enabled: false,
        // Most calls would trap at once if half of the modules did not avoid that.
        disallow_traps: seed % 8 < 4,
        gc_enabled: seed.is_multiple_of(3),
        threads_enabled: false,
        wide_arithmetic_enabled: false,
        compact_imports_enabled: false,
        ..Default::default()
    };
    let mut module =
        wasm_smith::Module::new(config, &mut arbitrary::Unstructured::new(&bytes)).unwrap();
    module.ensure_termination(10_000).unwrap();
    module.to_bytes()
}

#[test]
#[ignore = "builds the Wasmtime host"]
fn generated_modules_give_ions_output() {
    let (wasmtime, count) =
        (wasmtime(), if std::env::var_os("REGCOLOR_THOROUGH").is_some() { 2000 } else { 16 });
    let observe = |seed| {
        let subject = Subject::new(&wasmtime, &generated_module(seed));
        let output = subject.agreed_output(&format!("module {seed}"));
        let insts: usize = subject.functions.iter().map(|it| it.function().insts().len()).sum();
        [insts, output.matches(" returned ").count(), output.matches(" trapped").count()]
    };
    let sums = (0..count)
        .into_par_iter()
        .map(observe)
        .reduce(|| [0; 3], |a, b| [0, 1, 2].map(|it| a[it] + b[it]));
    let [insts, returned, trapped] = sums;
    println!(
        "{count} modules, {insts} instructions; {returned} calls returned and {trapped} trapped"
    );
    assert!(returned as u64 > count && trapped > 0, "{sums:?}");
}
