//! Wasmtime with a strategy of regcolor's in place of Ion, in one process.
//!
//! It runs a small function. Then it times Wasmtime's whole compilation of each module that is
//! named on the command line, with Ion and with the adapter.

use std::cell::RefCell;
use std::time::Instant;

use regalloc2::{Function, MachineEnv, Output, RegAllocError};
use regcolor_coloring::Registry;
use regcolor_regalloc2::Adapter;
use wasmtime::{Engine, Instance, Module, Result, Store, ensure};

const STRATEGY: &str = "chordal-scan";
const ROUNDS: usize = 11;
const GCD: &str = r#"(module (func (export "gcd") (param $a i64) (param $b i64) (result i64)
    (loop $again
        (if (i64.eqz (local.get $b)) (then (return (local.get $a))))
        (local.get $b)
        (local.set $b (i64.rem_u (local.get $a) (local.get $b)))
        (local.set $a)
        (br $again))
    unreachable))"#;

thread_local! {
    /// This thread's adapter. With none, Ion runs. With parallel compilation, begin with `Some`,
    /// so that each of Wasmtime's threads gets an adapter.
    static ADAPTER: RefCell<Option<Adapter>> = const { RefCell::new(None) };
}

fn adapter() -> Adapter {
    Adapter::new(Registry::standard().allocator(STRATEGY).expect("the strategy exists"))
}

fn hook(function: &dyn Function, env: &MachineEnv) -> Option<Result<Output, RegAllocError>> {
    let result = ADAPTER.with_borrow_mut(|adapter| Some(adapter.as_mut()?.run(function, env)))?;
    // Cranelift panics at any error of its allocator. Doing so here keeps the cause.
    Some(Ok(result.unwrap_or_else(|error| panic!("{STRATEGY}: {error}"))))
}

fn main() -> Result<()> {
    regalloc2::HOOK.get_or_init(|| hook);
    let engine = Engine::default();

    let with_ion = Module::new(&engine, GCD)?;
    ADAPTER.set(Some(adapter()));
    let module = Module::new(&engine, GCD)?;
    ensure!(module.text() != with_ion.text(), "the hook was not called");
    let mut store = Store::new(&engine, ());
    let instance = Instance::new(&mut store, &module, &[])?;
    let gcd = instance.get_typed_func::<(i64, i64), i64>(&mut store, "gcd")?;
    println!("with {STRATEGY}, gcd(1071, 462) = {}", gcd.call(&mut store, (1071, 462))?);

    for path in std::env::args().skip(1) {
        let [ion, checked, unchecked] = compile_times(&engine, &std::fs::read(&path)?)?;
        let [checked, unchecked] = [checked / ion, unchecked / ion];
        println!(
            "{path}: {ion:.3} s with Ion; {checked:.2} of that checked, {unchecked:.2} unchecked"
        );
    }
    Ok(())
}

/// The least time in seconds with Ion, with the adapter, and with the adapter unchecked.
fn compile_times(engine: &Engine, wasm: &[u8]) -> Result<[f64; 3]> {
    let mut least = [f64::INFINITY; 3];
    for _ in 0..ROUNDS {
        for (least, adapter) in
            least.iter_mut().zip([None, Some(adapter()), Some(adapter().unchecked())])
        {
            ADAPTER.set(adapter);
            let start = Instant::now();
            engine.precompile_module(wasm)?;
            *least = least.min(start.elapsed().as_secs_f64());
        }
    }
    Ok(least)
}
