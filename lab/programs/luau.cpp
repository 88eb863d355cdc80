#include <cstdio>
#include <cstdlib>

#include "Luau/Parser.h"

LUAU_FASTINT(LuauParseErrorLimit)

// Types, generics, closures, tables, loops and operators.
static const char script[] = R"(
type Point = {x: number, y: number, tag: string?}
local scale, names = 2 ^ 4 / 3 + math.floor(7.5), {"north", "east", "south", "west"}
local function clamp(n: number, low, high) return if n < low then low else math.min(n, high) end
local function move(p: Point, by: (number) -> number, ...): Point
  for step = 1, 4 do p.x += by(step * scale) - clamp(p.y, -step, step) end
  return {x = p.x, y = select("#", ...) % 3, tag = p.tag and names[p.y] .. ":" .. p.tag or nil}
end
local function sort<T>(list: {T}, low, high)
  local left, right, pivot = low, high, list[bit32.rshift(low + high, 1)]
  repeat
    while list[left] < pivot do left += 1 end
    while pivot < list[right] do right -= 1 end
    if left <= right then list[left], list[right], left = list[right], list[left], left + 1 end
  until left > right
  if low < right then sort(list, low, right) elseif left < high then sort(list, left, high) end
end
for key, value in pairs(registry) do
  if type(key) ~= "string" or not value.visible then continue end
  value:connect(function(event) print(key:upper(), move(event, math.abs, #names, 0x1f).x) end)
end
)";

// The first is right. At the others the parser throws, from inside a statement, a type or a table.
static const char *const endings[] = {
    "return function(list) for i = 1, #list do sort(list[i], 1, i) end end",
    "for i = 1, 9 do if i > 2 then print({i, move(i, (scale + ))}) end end",
    "local function draw(p: {x: number, y: (string) -> }) end",
    "return {size = 3, [scale] = {'a', names[1] 'b' 4}}",
};

// Luau hashes addresses. In an aligned arena the bits that it uses do not depend on the code's size.
constexpr size_t ARENA = 1 << 24;
static char *arena;
static size_t used;

void *operator new(size_t size) {
  if (!arena)
    arena = static_cast<char *>(aligned_alloc(ARENA, ARENA));
  size_t start = used;
  used += (size + 16) & -16;
  if (!arena || used > ARENA)
    abort();
  return arena + start;
}
void operator delete(void *) noexcept {}
void operator delete(void *, size_t) noexcept {}

struct Hasher : Luau::AstVisitor {
  unsigned hash = 0;
  void add(const Luau::Location &place) { hash = (hash * 31 + place.begin.line) * 31 + place.end.column; }
  bool visit(Luau::AstNode *node) override { return add(node->location), true; }
  bool visit(Luau::AstType *node) override { return add(node->location), true; }
};

int main() {
  // Throw at the first syntax error, and do not recover.
  FInt::LuauParseErrorLimit.value = 1;
  int failed = 0;
  size_t kept = used;
  for (const char *ending : endings) {
    Hasher hasher;
    for (int round = 0; round < 80; round++) {
      used = kept;
      std::string source;
      for (int copy = 0; copy <= round % 6; copy++)
        source += script;
      source += ending;
      Luau::Allocator allocator;
      Luau::AstNameTable names(allocator);
      // It catches the exception itself, and then returns no tree.
      Luau::ParseResult result = Luau::Parser::parse(source.data(), source.size(), names, allocator);
      failed |= !result.root != (ending != endings[0]);
      if (result.root)
        result.root->visit(&hasher);
      for (const Luau::ParseError &error : result.errors) {
        hasher.add(error.getLocation());
        if (round == 0)
          puts(error.what());
      }
    }
    printf("%08x\n", hasher.hash);
  }
  return failed;
}
