//! Calling each export of a module that has no imports, and printing all that can be observed.
//! This is how the tests compare allocators on generated modules, which are not WASI commands.

use std::hash::{DefaultHasher, Hash, Hasher};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use wasmtime::{Extern, Instance, Module, Result, Store, Trap, Val, ValType};

use crate::wasi::describe_trap;

/// How often each function is called, with other arguments each time.
const CALLS: usize = 3;

pub fn call_all(module: &Module) -> Result<()> {
    let mut store = Store::new(module.engine(), ());
    let instance = match Instance::new(&mut store, module, &[]) {
        Ok(instance) => instance,
        Err(error) => {
            println!("start trapped{}", describe_trap(&error));
            return Ok(());
        }
    };
    let exports = instance.exports(&mut store);
    let exports: Vec<_> = exports.map(|it| (it.name().to_owned(), it.into_extern())).collect();

    let mut random = StdRng::seed_from_u64(0);
    for (name, export) in exports.iter().flat_map(|export| [export; CALLS]) {
        let Extern::Func(function) = export else { continue };
        let signature = function.ty(&store);
        let arguments = signature.params().map(|kind| argument(&kind, &mut random));
        let Some(arguments) = arguments.collect::<Option<Vec<Val>>>() else { continue };
        let mut results = vec![Val::I32(0); signature.results().len()];
        match function.call(&mut store, &arguments, &mut results) {
            Ok(()) => println!("{name:?} returned {:?}", Vec::from_iter(results.iter().map(show))),
            // How deep a recursion gets depends on the size of its frames, and so does all after it.
            Err(error) if error.downcast_ref() == Some(&Trap::StackOverflow) => {
                println!("{name:?} overflowed the stack");
                return Ok(());
            }
            Err(error) => {
                store.take_pending_exception();
                println!("{name:?} trapped{}", describe_trap(&error));
            }
        }
    }

    for (name, export) in &exports {
        match export {
            Extern::Global(global) => println!("{name:?} is {}", show(&global.get(&mut store))),
            Extern::Memory(memory) => {
                let mut hasher = DefaultHasher::new();
                memory.data(&store).hash(&mut hasher);
                println!("{name:?} has the hash {:x}", hasher.finish());
            }
            _ => {}
        }
    }
    Ok(())
}

/// Integers are small, so that they can serve as addresses. A reference is null, if it may be.
fn argument(kind: &ValType, random: &mut StdRng) -> Option<Val> {
    Some(match kind {
        ValType::I32 => random.random_range(0..1000i32).into(),
        ValType::I64 => random.random_range(0..1000i64).into(),
        ValType::F32 => random.random_range(-1000.0..1000f32).into(),
        ValType::F64 => random.random_range(-1000.0..1000f64).into(),
        ValType::V128 => Val::V128(random.random::<u128>().into()),
        ValType::Ref(_) => Val::default_for_ty(kind)?,
    })
}

fn show(value: &Val) -> String {
    match value.ref_() {
        Some(reference) if reference.is_null() => "null".into(),
        Some(_) => "a reference".into(),
        None => format!("{value:?}"),
    }
}
