// A function as regcolor sees it, with the way back to LLVM's instructions.
// `llvm/src/described.rs` reads what is written here, and describes each key.

#pragma once

#include "edges.h"
#include "machine.h"
#include "rewrites.h"

namespace regcolor {

/// A virtual register, or all that the function keeps in the physical registers of one family.
struct Value {
  /// For a family, the widest of its registers that the function names.
  Register Reg;
  unsigned Class;
  std::optional<Family> Pin;
  /// Its definition, if that can be repeated anywhere.
  MachineInstr *Constant = nullptr;
};

enum class Role : uint8_t { Use, Def, EarlyDef };
enum class Constraint : uint8_t { Class, Fixed, Tied, Any };

/// All that an instruction reads of one value, or all that it writes.
struct Operand {
  unsigned Value;
  Role Does;
  Constraint Needs;
  /// The number of the class, the register or the tied operand.
  unsigned Argument = 0;
  /// The virtual register that it stands for in the instruction. A folded copy has none.
  Register Virtual = {};

  bool isDef() const { return Does != Role::Use; }
};

struct Instruction {
  MachineInstr *MI;
  SmallVector<Operand, 3> Operands = {};
  std::optional<unsigned> Clobbers = std::nullopt;
  /// The inputs that may be exchanged, by LLVM's numbers and by ours.
  std::optional<Pair> Commutable = std::nullopt;
  Pair CommutableOperands = {};
  bool IsCopy = false;
  bool IsConstant = false;
  bool IsTerminator = false;
  bool ReturnsTwice = false;
};

struct Edge {
  MachineBasicBlock *From;
  MachineBasicBlock *To;
  bool MayHaveEdits;
};

struct Block {
  MachineBasicBlock *MBB;
  double Frequency;
  /// Its first instruction and its first edge, and the ends of both.
  unsigned Begin;
  unsigned End;
  unsigned EdgesBegin;
  unsigned EdgesEnd;
  /// Whether it has one successor, and its terminators read and write no allocatable register.
  bool OnlyJumps;
};

struct Function {
  std::vector<Value> Values;
  std::vector<Instruction> Instructions;
  std::vector<Block> Blocks;
  std::vector<Edge> Edges;
  DenseMap<Register, unsigned> ValueOfVirtual;
  DenseMap<const MachineBasicBlock *, unsigned> BlockNumbers;
  /// The instructions that only mark a place, and are to be deleted.
  SmallVector<MachineInstr *> Markers;
};

/// Whether control can enter `MBB` by only one edge.
inline bool hasOneEntry(const MachineBasicBlock &MBB) {
  return MBB.pred_size() == 1 && !MBB.isEntryBlock();
}

class Writer {
public:
  Writer(const Target &T, const Registers &Regs, const Machine &M, const Function &F,
         json::OStream &Out)
      : T(T), Regs(Regs), M(M), F(F), Out(Out) {}

  /// `Watched` are the values whose locations the answer must give.
  void write(unsigned LeftToLLVM, ArrayRef<unsigned> Watched) {
    Out.object([&] {
      Out.attribute("format", "regcolor-llvm/1");
      StringRef Name = GlobalValue::dropLLVMManglingEscape(T.MF.getName());
      Out.attribute("name", json::isUTF8(Name) ? Name.str() : json::fixUTF8(Name));
      Out.attribute("left_to_llvm", LeftToLLVM);
      M.write(Out);
      list("values", F.Values, [&](const Value &V) { write(V); });
      list("blocks", F.Blocks, [&](const Block &B) { write(B); });
      list("watched", Watched, [&](unsigned Value) { Out.value(Value); });
    });
  }

private:
  const Target &T;
  const Registers &Regs;
  const Machine &M;
  const Function &F;
  json::OStream &Out;

  template <typename Items, typename Write> void list(StringRef Key, const Items &All, Write Each) {
    Out.attributeArray(Key, [&] { for_each(All, Each); });
  }

  void write(const Value &V) {
    Out.object([&] {
      Out.attribute("class", V.Class);
      if (V.Pin) {
        Out.attribute("pin", Regs.number(Regs.narrowestKind(*V.Pin), *V.Pin));
        return;
      }
      Out.attribute("number", V.Reg.virtRegIndex());
      Out.attribute("size", T.TRI.getSpillSize(*Regs.width(V.Reg).RC));
    });
  }

  void write(const Block &B) {
    Out.object([&] {
      Out.attribute("number", B.MBB->getNumber());
      Out.attribute("frequency", B.Frequency);
      list("insts", ArrayRef(F.Instructions).slice(B.Begin, B.End - B.Begin),
           [&](const Instruction &I) { write(I); });
      list("edges", ArrayRef(F.Edges).slice(B.EdgesBegin, B.EdgesEnd - B.EdgesBegin),
           [&](const Edge &E) { write(E); });
    });
  }

  void write(const Edge &E) {
    Out.array([&] {
      Out.value(F.BlockNumbers.lookup(E.To));
      Out.value(double(probability(*E.From, *E.To).getNumerator()) /
                BranchProbability::getDenominator());
      Out.value(E.MayHaveEdits);
    });
  }

  void write(const Instruction &I) {
    Out.object([&] {
      Out.attribute("op", T.TII.getName(I.MI->getOpcode()));
      list("operands", I.Operands, [&](const Operand &Op) { write(Op); });
      if (I.Clobbers)
        Out.attribute("clobbers", *I.Clobbers);
      if (I.Commutable)
        Out.attribute("commute",
                      json::Array{I.CommutableOperands.first, I.CommutableOperands.second});
      if (I.IsConstant)
        Out.attribute("remat", T.TII.isAsCheapAsAMove(*I.MI) ? "cheap" : "costly");
      for (auto [Key, IsSet] : {std::pair{"copy", I.IsCopy},
                                {"terminator", I.IsTerminator},
                                {"returns_twice", I.ReturnsTwice}})
        if (IsSet)
          Out.attribute(Key, true);
    });
  }

  void write(const Operand &Op) {
    constexpr std::array<StringRef, 3> Roles{"use", "def", "early"};
    constexpr std::array<StringRef, 4> Constraints{"class", "fixed", "tied", "any"};
    Out.array([&] {
      Out.value(Op.Value);
      Out.value(Roles[unsigned(Op.Does)]);
      Out.value(Constraints[unsigned(Op.Needs)]);
      Out.value(Op.Argument);
    });
  }
};

} // namespace regcolor
