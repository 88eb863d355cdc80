//! A tiny compiler that embeds regcolor, from a syntax tree to assembly that an emulator runs.

use std::{collections::HashMap, error::Error, sync::Arc};

use regcolor_coloring::Registry;
use regcolor_core::allocation::{Action, Allocation, EditIndex, Location, Point};
use regcolor_core::ir::{
    Block, Constraint, Function, FunctionBuilder, InstBuilder, Operand, Value,
};
use regcolor_core::machine::{Class, ClassSpec, Machine, MachineSpec, Reg};
use regcolor_core::{analysis::Context, check::check, index::Id, validate::validate};

use {Expr::*, Stmt::*};

enum Expr {
    Var(usize),
    Const(i64),
    Binary(&'static str, &'static Expr, &'static Expr),
    Call(&'static Expr),
}

enum Stmt {
    Set(usize, Expr),
    While(Expr, &'static [Stmt]),
}

/// The result is variable 0. All three live across a call, which preserves only one register.
const PROGRAM: &[Stmt] = &[Set(0, Const(1)), Set(1, Const(0)), Set(2, Call(&Const(2))), LOOP];
const LOOP: Stmt = While(Binary("less", &Var(1), &Var(2)), &[STEP, COUNT]);
const STEP: Stmt = Set(0, Binary("add", &Binary("mul", &Const(3), &Var(0)), &Call(&Var(1))));
const COUNT: Stmt = Set(1, Binary("add", &Var(1), &Const(1)));

fn outside(x: i64) -> i64 {
    x * x + 3
}

fn apply(op: &str, a: i64, b: i64) -> i64 {
    match op {
        "add" => a + b,
        "mul" => a * b,
        "less" => i64::from(a < b),
        _ => panic!("unknown operation `{op}`"),
    }
}

fn evaluate(expr: &Expr, vars: &[i64]) -> i64 {
    match *expr {
        Var(var) => vars[var],
        Const(number) => number,
        Binary(op, a, b) => apply(op, evaluate(a, vars), evaluate(b, vars)),
        Call(arg) => outside(evaluate(arg, vars)),
    }
}

fn execute(stmts: &[Stmt], vars: &mut [i64]) -> i64 {
    for stmt in stmts {
        match stmt {
            Set(var, expr) => vars[*var] = evaluate(expr, vars),
            While(test, body) => {
                while evaluate(test, vars) != 0 {
                    execute(body, vars);
                }
            }
        }
    }
    vars[0]
}

struct Lowering {
    builder: FunctionBuilder,
    int: Class,
    r0: Reg,
    vars: [Value; 3],
    block: usize,
    /// Each instruction's mnemonic, because an allocation speaks only of operands.
    ops: Vec<String>,
}

impl Lowering {
    fn inst(&mut self, op: &str, operands: &[Operand]) -> InstBuilder<'_> {
        self.ops.push(op.into());
        self.builder.inst(operands)
    }

    fn expr(&mut self, expr: &Expr) -> Value {
        let (int, r0) = (Constraint::Class(self.int), Constraint::Fixed(self.r0));
        let (op, inputs, place) = match *expr {
            Var(var) => return self.vars[var],
            Const(number) => (format!("li {number}"), vec![], int),
            Binary(op, a, b) => (op.into(), vec![self.expr(a), self.expr(b)], int),
            Call(arg) => ("call".into(), vec![self.expr(arg)], r0),
        };
        let result = self.builder.value(self.int);
        let mut operands = vec![Operand::write(result, place)];
        operands.extend(inputs.into_iter().map(|input| Operand::read(input, place)));
        let mut inst = self.inst(&op, &operands);
        if op == "call" {
            inst.call();
        }
        result
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let int = Constraint::Class(self.int);
        match stmt {
            // Variables may be reassigned, so there is no need to build SSA.
            Set(var, expr) => {
                let (from, to) = (self.expr(expr), self.vars[*var]);
                self.inst("mov", &[Operand::write(to, int), Operand::read(from, int)]).copy(true);
            }
            While(test, body) => {
                let first = self.block + 1;
                let head = first + 1 + body.iter().map(blocks).sum::<usize>();
                self.end_block("jump", &[], &[head]);
                for stmt in body.iter() {
                    self.stmt(stmt);
                }
                self.end_block("jump", &[], &[head]);
                let test = self.expr(test);
                self.end_block("jz", &[Operand::read(test, int)], &[first, head + 1]);
            }
        }
    }

    fn end_block(&mut self, op: &str, operands: &[Operand], targets: &[usize]) {
        self.inst(op, operands);
        for &target in targets {
            self.builder.edge(Block::new(target), &[]);
        }
        self.block = self.builder.block(&[]).index();
    }
}

/// How many blocks `stmt` begins. An edge must name its target by number before that exists.
fn blocks(stmt: &Stmt) -> usize {
    if let While(_, body) = stmt { 3 + body.iter().map(blocks).sum::<usize>() } else { 0 }
}

fn compile(program: &[Stmt], strategy: &str) -> Result<Vec<String>, Box<dyn Error>> {
    let registers = ["r0", "r1", "r2", "r3"].map(String::from).into();
    let mut spec = MachineSpec::default();
    (spec.name, spec.callee_saved) = ("toy".into(), vec!["r3".into()]);
    spec.classes.push(ClassSpec::new("int", "int", 8, registers));
    let machine = Machine::new(spec)?;
    let (int, r0) = (machine.find_class("int").unwrap(), machine.find_reg("r0").unwrap());
    let mut builder = FunctionBuilder::new("main", Arc::new(machine));
    let (vars, block) = ([(); 3].map(|()| builder.value(int)), builder.block(&[]).index());
    let mut lowering = Lowering { builder, int, r0, vars, block, ops: Vec::new() };
    for stmt in program.iter() {
        lowering.stmt(stmt);
    }
    lowering.inst("ret", &[Operand::read(vars[0], Constraint::Fixed(r0))]);

    let function = lowering.builder.finish()?;
    validate(&function)?;
    let allocation =
        Registry::standard().allocator(strategy)?.allocate(&Context::new(&function))?;
    check(&function, &allocation)?;
    Ok(emit(&function, &allocation, &lowering.ops))
}

fn emit(function: &Function, allocation: &Allocation, ops: &[String]) -> Vec<String> {
    let name = |location: Location| location.name(function.machine());
    let index = EditIndex::new(function, allocation);
    let edits = |at| {
        index.at(at).map(|number| match allocation.edits[number].action {
            Action::Move { from, to } => format!("mov {} {}", name(to), name(from)),
            _ => unreachable!("the machine has no swap, and no instruction is marked `remat`"),
        })
    };
    // An allocation holds no prologue: saving the callee-saved register is the compiler's job.
    let mut code = vec!["mov saved r3".to_string()];
    for block in function.blocks() {
        code.push(format!("b{}:", block.index()));
        for inst in function.block_insts(block) {
            let op = &ops[inst.index()];
            let places: Vec<_> = allocation.of(function, inst).iter().map(|&at| name(at)).collect();
            code.extend(edits(Point::Before(inst)));
            match op.as_str() {
                "jump" => {}
                "mov" if places[0] == places[1] => {}
                "ret" => code.extend(["mov r3 saved".into(), "ret".into()]),
                "jz" => code.push(format!("jz {} b{}.1", places[0], block.index())),
                _ => code.push(format!("{op} {}", places.join(" "))),
            }
            code.extend(edits(Point::After(inst)));
        }
        // Each edge gets a stub, so that its edits run on no other path.
        for (number, edge) in function.edges_out(block).enumerate() {
            code.extend((number > 0).then(|| format!("b{}.{number}:", block.index())));
            code.extend(edits(Point::Edge(edge)));
            code.push(format!("jump b{}", function.target(edge).index()));
        }
    }
    code
}

fn emulate(code: &[String]) -> i64 {
    let find = |label| code.iter().position(|line| line.strip_suffix(':') == Some(label)).unwrap();
    let (mut state, mut next) = (HashMap::from([("r3", -77)]), 0);
    while code[next] != "ret" {
        match code[next].split(' ').collect::<Vec<_>>()[..] {
            ["jump", label] => next = find(label),
            ["jz", test, label] => next = if state[test] == 0 { find(label) } else { next },
            ["li", number, to] => _ = state.insert(to, number.parse().unwrap()),
            ["mov", to, from] => _ = state.insert(to, state[from]),
            // Garbage in the caller-saved registers exposes a value that was left in one.
            ["call", ..] => state.extend([("r0", outside(state["r0"])), ("r1", -1), ("r2", -2)]),
            [op, to, a, b] => _ = state.insert(to, apply(op, state[a], state[b])),
            _ => assert!(code[next].ends_with(':'), "unknown instruction `{}`", code[next]),
        }
        next += 1;
    }
    assert_eq!(state["r3"], -77, "the caller's r3 must survive");
    state["r0"]
}

fn main() -> Result<(), Box<dyn Error>> {
    let code = compile(PROGRAM, "chordal")?;
    println!("{}", code.join("\n"));
    println!("emulated {}, evaluated {}", emulate(&code), execute(PROGRAM, &mut [0; 3]));
    Ok(())
}

#[test]
fn the_assembly_agrees_with_direct_evaluation() {
    for strategy in ["chordal", "chaitin-briggs", "linear-scan", "chordal-scan"] {
        let code = compile(PROGRAM, strategy).unwrap();
        assert_eq!(emulate(&code), execute(PROGRAM, &mut [0; 3]), "{strategy}");
    }
}
