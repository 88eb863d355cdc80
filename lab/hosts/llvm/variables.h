// The locations of the program's variables, for a debugger.
//
// LLVM has two forms. A `DBG_VALUE` binds a variable to virtual registers, and must be repeated
// wherever one of those changes its location. A `DBG_INSTR_REF` names a defining instruction, and a
// later pass follows that value through our edits; it needs help only with the values of phis.

#pragma once

#include "apply.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/DebugInfoMetadata.h"

namespace regcolor {

inline bool namesVirtual(const MachineInstr &MI) { return any_of(MI.operands(), isVirtual); }

/// The values that the debug information refers to.
inline SmallVector<unsigned> watchedValues(const Target &T, const Function &F) {
  SetVector<unsigned> Watched;
  auto Watch = [&](Register Virtual) {
    if (auto Found = F.ValueOfVirtual.find(Virtual); Found != F.ValueOfVirtual.end())
      Watched.insert(Found->second);
  };
  for (const MachineBasicBlock &MBB : T.MF)
    for (const MachineInstr &MI : MBB)
      if (MI.isDebugValue())
        for (const MachineOperand &MO : make_filter_range(MI.debug_operands(), isVirtual))
          Watch(MO.getReg());
  for (const auto &Phi : T.MF.DebugPHIPositions)
    Watch(Phi.second.Reg);
  return SmallVector<unsigned>(Watched.getArrayRef());
}

/// Ends each variable's location where the debug information still names a virtual register.
inline void forgetVirtualRegisters(const Target &T) {
  T.MF.DebugPHIPositions.clear();
  for (MachineBasicBlock &MBB : T.MF)
    for (MachineInstr &MI : make_early_inc_range(MBB)) {
      if (!MI.isDebugInstr() || !namesVirtual(MI))
        continue;
      if (MI.isDebugValue())
        MI.setDebugValueUndef();
      else
        MI.eraseFromParent();
    }
}

class Variables {
public:
  /// Notes the `DBG_VALUE`s before each instruction, while no edit stands among them.
  Variables(const Target &T, const Function &F, const Answer &A)
      : T(T), F(F), Before(F.Instructions.size()), Sightings(F.Instructions.size()) {
    for (auto [Number, I] : enumerate(F.Instructions)) {
      Position Begin = I.MI->getParent()->begin();
      Position First = I.MI;
      while (First != Begin && std::prev(First)->isDebugInstr())
        --First;
      for (MachineInstr &MI : make_range(First, Position(I.MI)))
        if (MI.isDebugValueLike())
          Before[Number].push_back(&MI);
    }
    for (const Sighting &S : A.Sightings)
      Sightings[S.Instruction].push_back(S);
  }

  void place(const Applier &Applied) {
    placePhis(Applied);
    findBindingsOnExit();
    for (const Block &B : F.Blocks)
      walk(B, [&](MachineInstr &At, const MachineInstr &Binding, bool Holds) {
        repeat(Applied, At, Binding, Holds);
      });
    for (MachineInstr *Binding : Repeated)
      Binding->eraseFromParent();
  }

private:
  /// The `DBG_VALUE`s with virtual registers that are in force.
  using Bindings = SmallVector<MachineInstr *>;
  using Emit = function_ref<void(MachineInstr &At, const MachineInstr &Binding, bool Holds)>;

  const Target &T;
  const Function &F;
  std::vector<SmallVector<MachineInstr *, 0>> Before;
  std::vector<SmallVector<Sighting, 0>> Sightings;
  DenseMap<const MachineBasicBlock *, Bindings> OnExit;
  /// The predecessors that each block was described with.
  DenseMap<const MachineBasicBlock *, SmallVector<const MachineBasicBlock *, 2>> Sources;
  /// Where each watched value is, by its virtual register, at the current instruction.
  DenseMap<Register, Location> Where;
  SetVector<MachineInstr *> Repeated;

  /// Takes in the sightings at one instruction, and returns the virtual registers that have moved.
  SmallVector<Register> observe(unsigned Number) {
    SmallVector<Register> Moved;
    for (const Sighting &S : Sightings[Number]) {
      Moved.push_back(F.Values[S.Value].Reg);
      Where[Moved.back()] = S.In;
    }
    return Moved;
  }

  void placePhis(const Applier &Applied) {
    auto Phis = to_vector_of<std::pair<unsigned, MachineFunction::DebugPHIRegallocPos>>(
        T.MF.DebugPHIPositions);
    sort(Phis, less_first());
    for (const auto &[Number, Phi] : Phis) {
      unsigned First = F.Blocks[F.BlockNumbers.lookup(Phi.MBB)].Begin;
      Register Virtual = Phi.Reg;
      const auto *Seen = find_if(
          Sightings[First], [&](const Sighting &S) { return F.Values[S.Value].Reg == Virtual; });
      if (Seen == Sightings[First].end() || (Seen->In.isSlot() && Phi.SubReg))
        continue;
      MachineInstr &At = *F.Instructions[First].MI;
      auto New = BuildMI(*At.getParent(), At, DebugLoc(), T.TII.get(TargetOpcode::DBG_PHI));
      if (Seen->In.isSlot()) {
        unsigned Bits = T.TRI.getRegSizeInBits(*T.MRI.getRegClass(Virtual));
        New.addFrameIndex(Applied.frameIndex(Seen->In)).addImm(Number).addImm(Bits);
      } else {
        MCRegister Whole = Applied.member(Seen->Value, Seen->In).Reg;
        New.addReg(Phi.SubReg ? T.TRI.getSubReg(Whole, Phi.SubReg) : Whole).addImm(Number);
      }
    }
  }

  /// A binding holds on entry to a block if it does at the end of every predecessor. This begins
  /// by assuming that of the predecessors not yet walked, and repeats until nothing changes.
  void findBindingsOnExit() {
    for (const Edge &E : F.Edges)
      Sources[E.To].push_back(E.From);
    ReversePostOrderTraversal<MachineFunction *> Order(&T.MF);
    for (bool Changed = true; Changed;) {
      Changed = false;
      for (const MachineBasicBlock *MBB : Order) {
        auto Described = F.BlockNumbers.find(MBB);
        if (Described == F.BlockNumbers.end())
          continue;
        Bindings Now = walk(F.Blocks[Described->second], [](auto &&...) {});
        auto [Known, IsNew] = OnExit.try_emplace(MBB);
        Changed |= IsNew || Known->second.size() != Now.size();
        Known->second = Now;
      }
    }
  }

  Bindings onEntry(const Block &B) {
    std::optional<Bindings> Common;
    for (const MachineBasicBlock *Source : Sources[B.MBB]) {
      auto Known = OnExit.find(Source);
      if (Known == OnExit.end())
        continue;
      Common = Common.value_or(Known->second);
      erase_if(*Common, [&](const MachineInstr *Own) {
        return none_of(Known->second, [&](const MachineInstr *Other) {
          return Own == Other || (overlap(*Own, *Other) && Own->isEquivalentDbgInstr(*Other));
        });
      });
    }
    return Common.value_or(Bindings());
  }

  static bool overlap(const MachineInstr &A, const MachineInstr &B) {
    return A.getDebugVariable() == B.getDebugVariable() &&
           A.getDebugLoc()->getInlinedAt() == B.getDebugLoc()->getInlinedAt() &&
           A.getDebugExpression()->fragmentsOverlap(B.getDebugExpression());
  }

  /// Walks a block, and tells `Say` of each binding that begins, moves or ends there.
  Bindings walk(const Block &B, Emit Say) {
    Bindings InForce = onEntry(B);
    Where.clear();
    for (unsigned Number = B.Begin; Number < B.End; ++Number) {
      SmallVector<Register> Moved = observe(Number);
      for (MachineInstr *New : Before[Number]) {
        erase_if(InForce, [&](const MachineInstr *Old) { return overlap(*Old, *New); });
        if (namesVirtual(*New) && New->isDebugValue()) {
          InForce.push_back(New);
          Repeated.insert(New);
        }
      }
      // A virtual register that the last instruction wrote no longer has the variable's value.
      SmallVector<Register> Written;
      for (const Operand &Op :
           Number > B.Begin ? ArrayRef(F.Instructions[Number - 1].Operands) : ArrayRef<Operand>())
        if (Op.isDef())
          Written.push_back(F.Values[Op.Value].Reg);
      erase_if(InForce, [&](const MachineInstr *Binding) {
        auto Names = [&](Register Reg) { return Binding->hasDebugOperandForReg(Reg); };
        bool IsNew = is_contained(Before[Number], Binding);
        bool Holds = (IsNew || none_of(Written, Names)) &&
                     all_of(Binding->debug_operands(), [&](const MachineOperand &MO) {
                       return !isVirtual(MO) || Where.lookup(MO.getReg()).exists();
                     });
        if (IsNew || !Holds || Number == B.Begin || any_of(Moved, Names))
          Say(*F.Instructions[Number].MI, *Binding, Holds);
        return !Holds;
      });
    }
    for (const Operand &Op : F.Instructions[B.End - 1].Operands)
      erase_if(InForce, [&](const MachineInstr *Binding) {
        return Op.isDef() && Binding->hasDebugOperandForReg(F.Values[Op.Value].Reg);
      });
    return InForce;
  }

  /// Inserts `Binding` with its present locations before `At`, or unless it `Holds`, with none.
  void repeat(const Applier &Applied, MachineInstr &At, const MachineInstr &Binding, bool Holds) {
    MachineBasicBlock &MBB = *At.getParent();
    MachineInstr &New = *MBB.insert(At.isTerminator() ? MBB.getFirstTerminator() : Position(At),
                                    T.MF.CloneMachineInstr(&Binding));
    for (MachineOperand &MO : New.debug_operands()) {
      if (!isVirtual(MO))
        continue;
      Location In = Where.lookup(MO.getReg());
      if (!Holds ||
          (In.isSlot() && MO.getSubReg() && T.TRI.getSubRegIdxOffset(MO.getSubReg()) > 0)) {
        New.setDebugValueUndef();
        return;
      }
      if (In.isSlot())
        updateDbgValueForSpill(New, Applied.frameIndex(In), MO.getReg());
      else
        MO.substPhysReg(Applied.member(F.ValueOfVirtual.lookup(MO.getReg()), In).Reg, T.TRI);
    }
  }
};

} // namespace regcolor
