use serde_json::{Value, json};

use crate::{Desk, MAIN, lua};

#[test]
fn alloc_prints_registers_and_edits_in_place() {
    let ran = Desk::new().run("alloc examples/swap.ir --strategy chordal", 0);
    ran.says("if r0 < r1 goto loop else done")
        .says("on the edge to loop:")
        .says("slot0 <- ")
        .says("# checked: stores 1, loads 1");
}

#[test]
fn what_alloc_writes_check_accepts_at_the_same_price() {
    let desk = Desk::new();
    desk.write("lua.jsonl", lua(20).join("\n"));
    desk.run("generate --vary --count 30 -o random.ir", 0);
    for (input, specs) in [("lua.jsonl", "ion,chordal"), ("random.ir", MAIN)] {
        for spec in specs.split(',') {
            desk.run(&format!("alloc {input} --strategy {spec} --format json -o a"), 0);
            let checked = desk
                .run(&format!("check {input} --allocation a --format json"), 0)
                .rows()
                .remove(0);
            let compared = desk
                .run(&format!("compare {input} --strategy {spec} --format json"), 0)
                .rows()
                .remove(0);
            for key in ["verified", "stores", "loads", "moves", "slots", "score"] {
                assert_eq!(checked[key], compared[key], "{spec} {key}");
            }
        }
    }
}

#[test]
fn a_wrong_allocation_gets_status_1_and_a_malformed_one_status_2() {
    let desk = Desk::new();
    desk.write("f.ir", "function f(a)\ngoto next\nnext: op a");
    let right = json!({"format": "regcolor-allocation/1", "function": "f", "slots": 1, "alloc_ns": 42,
        "operands": [["slot0"], [], ["r3"], []],
        "edits": [{"at": "edge", "block": 0, "succ": 0, "op": "move", "from": "slot0", "to": "r3"}]});
    desk.write("a", right.to_string());
    desk.run("check f.ir --allocation a --name bound", 2).says("the row of lower bounds");
    let row = desk.run("check f.ir --allocation a --name mine --format json", 0).rows().remove(0);
    assert_eq!(
        [&row["strategy"], &row["alloc_ns"], &row["static_cost"]],
        [&json!("mine"), &json!(42), &json!(5.0)]
    );
    for (pointer, value, status, cause) in [
        (
            "/edits/0/to",
            json!("r2"),
            1,
            "f.ir:3: function `f`: the allocation of `a:1` is wrong: instruction 2: `a` is read from r3",
        ),
        ("/edits/0/to", json!("slot0"), 1, "from a slot to a slot"),
        ("/edits/0/succ", json!(1), 1, "block 0 has no successor 1"),
        ("/operands/2/0", json!("rax"), 1, "`rax` is neither"),
        ("/operands/2", json!([]), 1, "instruction 2 has 1 operand(s)"),
        ("/operands/0/0", json!("slot4294967295"), 1, "past the 1 slot(s)"),
        ("/slots", json!(u32::MAX), 1, "the limit is"),
        ("/edits/0/op", json!("jump"), 2, "a:1: unknown variant `jump`"),
        ("/format", json!("regcolor-allocation/2"), 2, "the format is `regcolor-allocation/2`"),
        ("/function", json!("g"), 2, "has no allocation for it"),
    ] {
        let mut wrong: Value = right.clone();
        *wrong.pointer_mut(pointer).unwrap() = value;
        desk.write("a", wrong.to_string());
        desk.run("check f.ir --allocation a", status).says(cause);
    }
}

#[test]
fn one_function_can_be_chosen_by_name_or_number() {
    let desk = Desk::new();
    desk.write("lua.jsonl", lua(3).join("\n"));
    let by_name = desk.run("alloc lua.jsonl --function lua_checkstack -o one.json", 0);
    assert_eq!(by_name.out, "");
    assert_eq!(
        desk.run("alloc lua.jsonl --function #2 --format json", 0).out,
        desk.read("one.json")
    );
    desk.run("check lua.jsonl --function lua_checkstack --allocation one.json", 0);
    desk.run("check lua.jsonl --allocation one.json", 1).says("has no allocation for it");
    desk.run("alloc lua.jsonl --function nothing", 2).says("has no function `nothing`");
}
