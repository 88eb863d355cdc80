
#[test]
fn a_function_is_found_in_a_folder() {
    let desk = Desk::new();
    desk.write("all/a.ir", "function first\n    a = op()\n    op a");
    desk.write("all/b.ir", "function second\n    wanted = op()\n    op wanted");
    desk.run("explain all --function second", 0).says("wanted");
    desk.run("explain all --function third", 2).says("no file in all has a function `third`");
}
