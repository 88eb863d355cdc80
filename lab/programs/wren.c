#include <stdio.h>

#include "wren.h"

// Calls, objects, inheritance, lists, maps, strings, floats, closures, fibers and errors.
static const char script[] =
    "class Fib {\n"
    "  static of(n) { n < 2 ? n : of(n - 1) + of(n - 2) }\n"
    "}\n"
    "System.print(Fib.of(22))\n"
    "class Tree {\n"
    "  construct new(depth) {\n"
    "    if (depth > 0) _left = Tree.new(depth - 1)\n"
    "    if (depth > 0) _right = Tree.new(depth - 1)\n"
    "  }\n"
    "  size { _left ? 1 + _left.size + _right.size : 1 }\n"
    "}\n"
    "System.print((9..13).map {|depth| Tree.new(depth).size }.toList)\n"
    "class Spring {\n"
    "  construct new(place) {\n"
    "    _place = place\n"
    "    _speed = 0\n"
    "  }\n"
    "  force { -_place }\n"
    "  step(time) { _place = _place + (_speed = _speed + force * time) * time }\n"
    "}\n"
    "class Stiff is Spring {\n"
    "  construct new(place) { super(place) }\n"
    "  force { super.force * 3 }\n"
    "}\n"
    "for (spring in [Spring.new(1), Stiff.new(2)]) {\n"
    "  for (i in 1..15000) spring.step(0.001)\n"
    "  System.print((spring.step(0) * 1e6).floor)\n"
    "}\n"
    "var prime = List.filled(30000, true)\n"
    "for (i in 2...prime.count) {\n"
    "  var j = i * i\n"
    "  while (prime[i] && j < prime.count) {\n"
    "    prime[j] = false\n"
    "    j = j + i\n"
    "  }\n"
    "}\n"
    "System.print((2...prime.count).where {|i| prime[i] }.reduce {|a, b| a ^ b })\n"
    "var counts = {}\n"
    "var words = (1..3000).map {|i| \"w%(i * i & 511)\" + \"x\" * (i & 3) }.toList\n"
    "for (word in words) counts[word] = (counts[word] || 0) + 1\n"
    "System.print([counts.count, counts[\"w1x\"], words.count {|word| word.contains(\"1x\") }])\n"
    "var numbers = Fiber.new {\n"
    "  for (i in 1..3000) Fiber.yield(i)\n"
    "}\n"
    "var sum = 0\n"
    "for (i in 1..3000) sum = sum + Fiber.new { Fiber.abort(numbers.call()) }.try()\n"
    "System.print(sum)\n";

static void print_text(WrenVM *vm, const char *text) { fputs(text, stdout); }

static void print_error(WrenVM *vm, WrenErrorType type, const char *module, int line, const char *message) {
  printf("%d: %s\n", line, message);
}

int main(void) {
  WrenConfiguration configuration;
  wrenInitConfiguration(&configuration);
  configuration.writeFn = print_text, configuration.errorFn = print_error;
  // A small heap, so that the collector runs.
  configuration.initialHeapSize = configuration.minHeapSize = 1 << 18;
  WrenVM *vm = wrenNewVM(&configuration);
  int failed = wrenInterpret(vm, script) != WREN_RESULT_SUCCESS;
  wrenFreeVM(vm);
  return failed;
}
