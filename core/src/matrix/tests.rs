use super::*;
use crate::allocation::{Allocation, Effort};
use crate::analysis::{Context, LiveRange};
use crate::block::{AllocError, Allocator, Driven};
use crate::check::check;
use crate::cost::{Cost, CostModel, Prices};
use crate::ir::{Function, Value};
use crate::machine::Reg;
use crate::text::parse_one;

type Plan = fn(&Context<'_>, &mut Matrix<'_>) -> Result<(), AllocError>;

impl Planner for Plan {
    fn plan(&mut self, cx: &Context<'_>, matrix: &mut Matrix<'_>) -> Result<Effort, AllocError> {
        self(cx, matrix).map(|()| Effort::default())
    }
}

fn allocate(function: &Function, clean_up: bool, plan: Plan) -> Result<Allocation, AllocError> {
    let allocation = Driven::new(Planned::new(plan, clean_up)).allocate(&Context::new(function))?;
    check(function, &allocation).unwrap();
    Ok(allocation)
}

fn cost(text: &str, clean_up: bool, plan: Plan) -> Cost {
    let function = parse_one(text).unwrap();
    let allocation = allocate(&function, clean_up, plan).unwrap();
    assert_eq!(allocation.effort.repairs, 0);
    CostModel::new(&Context::new(&function), Prices::DEFAULT).price(&allocation)
}

fn mistake(text: &str, plan: Plan) -> String {
    match allocate(&parse_one(text).unwrap(), false, plan) {
        Err(AllocError::Mistake(cause)) => cause,
        other => panic!("expected a mistake, got {other:?}"),
    }
}

fn value(cx: &Context<'_>, name: &str) -> Value {
    cx.function().values().find(|&it| cx.function().value_name(it) == name).unwrap()
}

fn range(cx: &Context<'_>, name: &str) -> LiveRange {
    cx.live_ranges().of(value(cx, name))[0]
}

fn reg(cx: &Context<'_>, name: &str) -> Reg {
    cx.machine().find_reg(name).unwrap()
}

/// Keeps every value in memory, and gives each operand the first register that is free.
fn spill_everything(cx: &Context<'_>, matrix: &mut Matrix<'_>) -> Result<(), AllocError> {
    for position in cx.function().values().flat_map(|value| cx.uses().of(value)) {
        if !matrix.satisfies(position) {
            let free = matrix.free(&[position.range], position.allowed(cx.function()));
            matrix.assign(position.range, free.first().unwrap())?;
        }
    }
    Ok(())
}

const TWO: &str = "a = op() \n b = op() \n op a, b \n return";

#[test]
fn an_allocator_that_ignores_interference_is_refused() {
    let all_in_r0: Plan = |cx, matrix| {
        cx.live_ranges().by_start().iter().try_for_each(|&it| matrix.assign(it, reg(cx, "r0")))
    };
    assert_eq!(mistake(TWO, all_in_r0), "`b` cannot be in r0 at instruction 1 in b0: `a` is in r0");
}

#[test]
fn a_mistake_has_the_number_of_the_users_instruction_though_lowering_reorders_the_blocks() {
    let text = "x = op() \n if x > 0 goto two \n one: \n op x \n x = op x \n goto three \n \
                two: \n x = op() \n three: \n y = op() \n op x, y \n return";
    let all_in_r0: Plan = |cx, matrix| {
        cx.live_ranges().by_start().iter().try_for_each(|&it| matrix.assign(it, reg(cx, "r0")))
    };
    let cause = mistake(text, all_in_r0);
    assert!(cause.starts_with("`y` cannot be in r0 at instruction 7 in three"), "{cause}");
}

#[test]
fn a_range_that_begins_inside_an_instruction_is_refused() {
    let expected = "`a` cannot be in r0 at instruction 1 in b0: the range begins in the middle";
    let assigned: Plan = |cx, matrix| {
        matrix.assign(LiveRange { from: range(cx, "b").from, ..range(cx, "a") }, reg(cx, "r0"))
    };
    assert!(mistake(TWO, assigned).starts_with(expected));
    let left_over: Plan = |cx, matrix| {
        matrix.assign(range(cx, "a"), reg(cx, "r0"))?;
        matrix.unassign(LiveRange { to: range(cx, "b").from, ..range(cx, "a") });
        Ok(())
    };
    assert!(mistake(TWO, left_over).starts_with(expected));
}

#[test]
fn a_clobber_a_dead_value_and_a_second_register_are_refused() {
    let text = "a = op() \n call f() \n op a \n return";
    let whole: Plan = |cx, matrix| matrix.assign(range(cx, "a"), reg(cx, "r0"));
    assert!(
        mistake(text, whole)
            .ends_with("at instruction 1 in b0: a fixed operand or a clobber takes that register")
    );
    let too_long: Plan = |cx, matrix| {
        matrix.assign(LiveRange { to: range(cx, "a").to.skip(1), ..range(cx, "a") }, reg(cx, "r0"))
    };
    assert!(mistake(TWO, too_long).ends_with("it is not live over the whole range"));
    let twice: Plan = |cx, matrix| {
        ["r0", "r1"].iter().try_for_each(|name| matrix.assign(range(cx, "a"), reg(cx, name)))
    };
    assert!(mistake(TWO, twice).ends_with("it is in r0 already"));
}

#[test]
fn an_operand_with_no_register_is_an_error_unless_repairs_are_allowed() {
    assert_eq!(
        mistake(TWO, |_, _| Ok(())),
        "`a` has no legal place at instruction 0 in b0: the operand needs a register, and the value is in memory"
    );
    let allowed: Plan = |_, matrix| {
        matrix.allow_repairs();
        Ok(())
    };
    assert_eq!(allocate(&parse_one(TWO).unwrap(), false, allowed).unwrap().effort.repairs, 3);
}

#[cfg(feature = "toml")]
#[test]
fn interference_sees_overlapping_registers_and_fixed_operands() {
    let text =
        "machine x86-64 \n class int32: b \n a = op() \n b = op() \n op a@rcx \n op b \n return";
    let function = parse_one(text).unwrap();
    let cx = Context::new(&function);
    let (mut matrix, [a, b]) = (Matrix::new(&cx), ["a", "b"].map(|name| range(&cx, name)));
    matrix.assign(a, reg(&cx, "rcx")).unwrap();
    let [fixed, held] = matrix.interference(b, reg(&cx, "ecx"))[..] else { panic!() };
    assert!(matches!(fixed, Interferer::Fixed(_, at) if at == a.to));
    assert_eq!(held, Interferer::Value(a, reg(&cx, "rcx")));
    assert_eq!(matrix.free_until(b, reg(&cx, "ecx")), b.from);
    matrix.unassign(a);
    assert_eq!(matrix.free_until(b, reg(&cx, "ecx")), a.to);
    assert!(!matrix.free(&[b], function.home(b.value)).contains(reg(&cx, "ecx")));
}

#[test]
fn weights_follow_the_prices_and_hints_the_assignments() {
    let function = parse_one("a = op() \n call f() \n b = a \n return b@r3").unwrap();
    let cx = Context::new(&function).with_prices(Prices { load: 7.0, ..Prices::DEFAULT });
    let mut matrix = Matrix::new(&cx);
    assert_eq!(matrix.spill_weight(&[range(&cx, "a")]), 8.0);
    assert_eq!(["a", "b"].map(|it| matrix.caller_save_weight(range(&cx, it))), [8.0, 0.0]);
    matrix.assign_around_clobbers(range(&cx, "a"), reg(&cx, "r1")).unwrap();
    assert_eq!(matrix.assignments(value(&cx, "a")).count(), 2);
    assert_eq!(matrix.hints(value(&cx, "b")), ["r1", "r3"].map(|name| reg(&cx, name)));
}

#[test]
fn the_clean_up_keeps_a_value_that_is_needed_again() {
    let text = "a = op() \n op \n op \n op a \n op \n op a \n return";
    let counts =
        [false, true].map(|it| cost(text, it, spill_everything)).map(|it| (it.stores, it.loads));
    assert_eq!(counts, [(1, 2), (0, 0)]);
}

#[test]
fn the_clean_up_moves_a_load_out_of_a_loop_and_behind_a_rare_call() {
    let text = "n = op() \n call f() \n loop: op \n if 1 -> rare@0.001, next \n rare: call g() \n next: if n goto loop \n return";
    let [before, after] = [false, true].map(|it| cost(text, it, spill_everything));
    assert_eq!((before.loads, after.loads), (1, 2));
    assert!(after.score < 0.2 * before.score, "{before:?} {after:?}");
}

#[test]
fn the_clean_up_drops_a_load_between_two_calls() {
    let around_calls: Plan =
        |cx, matrix| matrix.assign_around_clobbers(range(cx, "a"), reg(cx, "r1"));
    let text = "a = op() \n call f() \n op \n call g() \n op a \n return";
    assert_eq!([false, true].map(|it| cost(text, it, around_calls).loads), [2, 1]);
}
