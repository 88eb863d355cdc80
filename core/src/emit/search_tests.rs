//! The search is complete: it refuses an instruction only if the checker accepts no way to place it.

use std::fmt::Write;

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64;

use crate::allocation::{Action, Allocation, Edit, Location, Point};
use crate::check::check;
use crate::index::Id;
use crate::ir::{Function, Inst, Operand};
use crate::text::parse_one;
use crate::validate::{Invalid, validate};

/// A machine with `count` registers, and for each of them a class `c0`, `c1` and so on that lacks it.
fn machine(count: usize) -> String {
    let class = |name: &str, left_out| {
        let regs: Vec<String> =
            (0..count).filter(|&it| it != left_out).map(|it| format!("r{it}")).collect();
        format!("[[class]]\nname = '{name}'\nbank = 'int'\nsize = 8\nregisters = {regs:?}\n")
    };
    let narrow: String = (0..count).map(|it| class(&format!("c{it}"), it)).collect();
    format!("machine {{\n{}{narrow}}}\n", class("int", count))
}

/// One instruction on three registers, whose inputs arrive in slots.
fn random_instruction(rng: &mut Pcg64) -> String {
    let mut pick = |choices: &[&'static str]| *choices.choose(rng).unwrap();
    let places = ["", "", "@c0", "@c1", "@c2", "@r0", "@r1"];
    let x = [pick(&places), pick(&["", "", "@early"])].concat();
    let y = pick(&["", "@c0", "@c2@early", "@tied(2)", "@tied(3)"]);
    let clobbers = pick(&["", "", "", "{clobbers r2}"]);
    let inputs = [(); 3].map(|()| {
        [pick(&["a", "a", "b", "c"]), pick(&places), pick(&["", "", "", "@late"])].concat()
    });
    let start = "class int: a, b, c, x, y\na@slot, b@slot, c@slot = op()";
    format!("{start}\nx{x}, y{y} = op {} {clobbers}", inputs.join(", "))
}

fn some_placement_is_accepted(function: &Function) -> bool {
    let (inst, arguments) = (Inst::new(1), function.operands(Inst::new(0)));
    (0..3usize.pow(5)).any(|number| {
        let slots = (0..3).map(|slot| Location::Slot(Id::new(slot)));
        let regs = (0..5).map(|digit| Location::Reg(Id::new(number / 3usize.pow(digit) % 3)));
        let load = |(input, to): (&Operand, _)| {
            let slot = arguments.iter().position(|it| it.value == input.value)?;
            let action = Action::Move { from: Location::Slot(Id::new(slot)), to };
            Some(Edit { at: Point::Before(inst), action })
        };
        let edits = function.operands(inst).iter().zip(regs.clone()).filter_map(load).collect();
        let operands = slots.chain(regs).collect();
        check(function, &Allocation { operands, edits, slots: 3, ..Allocation::default() }).is_ok()
    })
}

#[test]
fn it_agrees_with_trying_every_placement() {
    let (mut rng, machine, mut counts) = (Pcg64::seed_from_u64(1), machine(3), [0; 2]);
    for _ in 0..600 {
        let text = random_instruction(&mut rng);
        let function = parse_one(&format!("{machine}function f\n{text}")).unwrap();
        let is_possible = some_placement_is_accepted(&function);
        assert_eq!(validate(&function).is_ok(), is_possible, "{text}");
        counts[usize::from(is_possible)] += 1;
    }
    assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
}

#[test]
fn past_its_limit_it_does_not_claim_that_there_is_no_way() {
    let mut text = machine(12) + "op x";
    for it in 0..12 {
        write!(text, ", x{it}@c{it}").unwrap();
    }
    assert!(matches!(validate(&parse_one(&text).unwrap()), Err(Invalid::Undecided { .. })));
}
