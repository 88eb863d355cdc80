//! How time, memory and executed instructions grow with the size of one function.
//!
//! `cargo bench --bench growth` sets a million instructions against a tenth of that. A number after
//! `--` replaces the million, and further arguments are specs. Instructions need valgrind.
//!
//! The [awkward] shapes come first, each at two sizes. `-- awkward` runs only those.

mod awkward;

use std::alloc::System;
use std::process::Command;
use std::time::Instant;

use regcolor::core::analysis::Context;
use regcolor::core::check::check;
use regcolor::core::index::Id;
use regcolor::core::ir::{Block, Constraint, Function, FunctionBuilder, Operand, Value};
use regcolor::core::machine::{Class, Machine};
use regcolor::core::validate::validate;

#[global_allocator]
static MEMORY: cap::Cap<System> = cap::Cap::new(System, usize::MAX);

type Shape = fn(&mut Maker, usize);
const SHAPES: [(&str, Shape); 5] = [
    ("block", block),
    ("calls", calls),
    ("diamonds", diamonds),
    ("loops", loops),
    ("switch", switch),
];
/// How many values stay live throughout, which is more than x86-64 has registers.
const PRESSURE: usize = 20;
const DEPTH: usize = 25;

struct Maker {
    builder: FunctionBuilder,
    machine: std::sync::Arc<Machine>,
    lasting: Vec<Value>,
}

impl Maker {
    fn value(&mut self) -> Value {
        self.builder.value(Class::new(0))
    }

    fn op(&mut self, inputs: &[Value]) -> Value {
        let (result, any) = (self.value(), Constraint::Class(Class::new(0)));
        let inputs = inputs.iter().map(|&input| Operand::read(input, any));
        self.builder
            .inst(&[Operand::write(result, any)].into_iter().chain(inputs).collect::<Vec<_>>());
        result
    }

    fn call(&mut self, input: Value, register: &str) {
        let reg = self.machine.find_reg(register).expect("x86-64 has it");
        self.builder.inst(&[Operand::read(input, Constraint::Fixed(reg))]).call();
    }

    /// Ends the current block, and begins one with `params`.
    fn branch(&mut self, edges: &[(usize, &[Value])], params: &[Value]) -> usize {
        self.builder.inst(&[]);
        for &(target, args) in edges.iter() {
            self.builder.edge(Block::new(target), args);
        }
        self.builder.block(params).index()
    }

    fn lasting(&self, number: usize) -> Value {
        self.lasting[number % PRESSURE]
    }
}

/// One long block, in which each value is read again 40 instructions later.
fn block(maker: &mut Maker, size: usize) {
    let mut values = [&maker.lasting[..], &maker.lasting].concat();
    for number in 0..size {
        values.push(maker.op(&[values[number], values[values.len() - 1]]));
    }
}

fn calls(maker: &mut Maker, size: usize) {
    for number in 0..size {
        maker.call(maker.lasting(number / 2), ["rdi", "rsi"][number % 2]);
    }
}

fn diamonds(maker: &mut Maker, size: usize) {
    let (mut here, mut x) = (0, maker.lasting(0));
    for number in 0..size / 6 {
        maker.op(&[x]);
        maker.branch(&[(here + 1, &[]), (here + 2, &[])], &[]);
        let left = maker.op(&[x, maker.lasting(number)]);
        maker.branch(&[(here + 3, &[left])], &[]);
        let right = maker.op(&[x]);
        x = maker.value();
        here = maker.branch(&[(here + 3, &[right])], &[x]);
    }
}

/// One nest after another, each loop with a counter of its own.
fn loops(maker: &mut Maker, size: usize) {
    let mut here = 0;
    for number in 0..size / (4 * DEPTH) {
        let mut nest = Vec::new();
        for _ in 0..DEPTH {
            let (start, counter) = (maker.op(&[maker.lasting(number)]), maker.value());
            here = maker.branch(&[(here + 1, &[start])], &[counter]);
            nest.push((here, counter));
        }
        for (header, counter) in nest.into_iter().rev() {
            let next = maker.op(&[counter]);
            here = maker.branch(&[(header, &[next]), (here + 1, &[])], &[]);
        }
    }
}

fn switch(maker: &mut Maker, size: usize) {
    let arms = size / 4;
    maker.branch(&(1..=arms).map(|arm| (arm, &[][..])).collect::<Vec<_>>(), &[]);
    for arm in 1..=arms {
        let x = maker.op(&[maker.lasting(arm)]);
        maker.call(x, "rdi");
        let (y, chosen) =
            (maker.op(&[maker.lasting(arm + 1)]), (arm == arms).then(|| maker.value()));
        maker.branch(&[(arms + 1, &[y])], chosen.as_slice());
        if let Some(chosen) = chosen {
            maker.op(&[chosen]);
        }
    }
}

fn function(shape: Shape, size: usize) -> Function {
    let machine = Machine::builtin("x86-64").expect("it is built in");
    let mut maker =
        Maker { builder: FunctionBuilder::new("f", machine.clone()), machine, lasting: Vec::new() };
    maker.lasting = (0..PRESSURE).map(|_| maker.op(&[])).collect();
    shape(&mut maker, size);
    for value in maker.lasting.clone() {
        maker.op(&[value]);
    }
    maker.builder.inst(&[]);
    let function = maker.builder.finish().expect("it is well formed");
    validate(&function).expect("it has an allocation");
    function
}

/// Allocates one function, and prints the seconds and the most bytes in use beyond its own.
fn child(shape: Shape, size: usize, spec: &str) {
    let (function, registry) = (function(shape, size), regcolor::registry());
    let mut allocator = registry.allocator(spec).expect("the spec is valid");
    let (before, start) = (MEMORY.allocated(), Instant::now());
    let allocation = allocator.allocate(&Context::new(&function)).expect("it is allocated");
    println!("{} {}", start.elapsed().as_secs_f64(), MEMORY.max_allocated() - before);
    if std::env::var_os("GROWTH_CHECK").is_some() {
        check(&function, &allocation).expect("the allocation is correct");
    }
}

/// The executed instructions, the least of three times, and the bytes. Each run is a process.
fn measure(shape: &str, size: usize, spec: &str) -> [f64; 3] {
    let program = std::env::current_exe().expect("the benchmark can find itself");
    let run = |command: &mut Command| {
        command.args([&size.to_string(), spec]).env("GROWTH_SHAPE", shape).output()
    };
    let native = |_| {
        let output =
            run(Command::new(&program).env("GROWTH_CHECK", "1")).expect("it can be started");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let said = String::from_utf8_lossy(&output.stdout);
        said.split_whitespace().filter_map(|word| word.parse().ok()).collect::<Vec<f64>>()
    };
    let best = (0..3).map(native).min_by(|a, b| a[0].total_cmp(&b[0])).expect("there are three");
    let flags =
        ["--tool=callgrind", "--callgrind-out-file=/dev/null", "--toggle-collect=*Driven*allocate"];
    let counted = run(Command::new("valgrind").args(flags).arg(&program)).ok().and_then(|output| {
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        said.split("Collected : ").nth(1)?.split_whitespace().next()?.parse().ok()
    });
    [counted.unwrap_or(f64::NAN), best[0], best[1]]
}

/// The least of three times, and the bytes, for an awkward shape. Each run is a process.
fn measure_awkward(shape: &str, n: usize, spec: &str) -> [f64; 2] {
    let run = |_| {
        let mut command =
            Command::new(std::env::current_exe().expect("the benchmark can find itself"));
        let output = command
            .args([&n.to_string(), spec])
            .env("GROWTH_SHAPE", shape)
            .output()
            .expect("it can be started");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let said = String::from_utf8_lossy(&output.stdout);
        let mut figures = said.split_whitespace().filter_map(|word| word.parse().ok());
        [(); 2].map(|()| figures.next().expect("it prints two figures"))
    };
    (0..3).map(run).min_by(|a: &[f64; 2], b| a[0].total_cmp(&b[0])).expect("there are three")
}

fn compare_awkward(shapes: &[awkward::Shape], specs: &[&str]) {
    for &(name, n, _) in shapes {
        for spec in specs {
            let [small, large] = [n / 4, n].map(|n| measure_awkward(name, n, spec));
            let [time, memory] = [0, 1].map(|index| (large[index] / small[index]).log(4.0));
            let (seconds, megabytes) = (large[0], large[1] / 1e6);
            println!(
                "{name:10} {n:5} {spec:14} time n^{time:.1}, memory n^{memory:.1}, {seconds:5.2} s, {megabytes:4.0} MB"
            );
        }
    }
}

fn main() {
    let mut args = std::env::args().skip(1).filter(|arg| arg != "--bench").peekable();
    let size = args
        .next_if(|arg| arg.parse::<usize>().is_ok())
        .map_or(1_000_000, |it| it.parse().unwrap());
    let is_only_awkward = args.next_if_eq("awkward").is_some();
    let specs: Vec<String> = args.collect();
    let mut shapes = awkward::FUNCTIONS.iter().chain(&awkward::GRAPHS);
    if let Some(shape) = shapes.find(|it| std::env::var("GROWTH_SHAPE").as_deref() == Ok(it.0)) {
        let (seconds, bytes) = awkward::measure(shape.2(size), &specs[0]);
        return println!("{seconds} {bytes}");
    }
    if let Some(shape) =
        SHAPES.iter().find(|it| std::env::var("GROWTH_SHAPE").as_deref() == Ok(it.0))
    {
        return child(shape.1, size, &specs[0]);
    }
    let mut specs: Vec<&str> = specs.iter().map(String::as_str).collect();
    if specs.is_empty() {
        specs = regcolor::lab::DEFAULT_STRATEGIES[..4].into();
        compare_awkward(&awkward::GRAPHS, &awkward::COALESCERS);
    }
    compare_awkward(&awkward::FUNCTIONS, &[&specs[..], &["checker"]].concat());
    if is_only_awkward {
        return;
    }
    println!("{size} instructions against a tenth of them");
    for spec in specs {
        for (name, _) in SHAPES {
            let [small, large] = [size / 10, size].map(|size| measure(name, size, spec));
            let [executed, time, memory] = std::array::from_fn(|index| large[index] / small[index]);
            println!(
                "{spec:14} {name:9} instructions x{executed:4.1}, time x{time:4.1}, memory x{memory:4.1}, {:3.0} bytes an instruction",
                large[2] / size as f64
            );
        }
    }
}
