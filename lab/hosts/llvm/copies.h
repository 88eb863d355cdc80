// Copies to and from physical registers, turned into fixed operands.
//
// LLVM passes an argument as `$rdi = COPY %1`, some instructions before the call that reads `$rdi`.
// In regcolor's model the call reads `%1`, fixed to rdi, and the allocator finds the parallel move
// that gets every argument there. So such a copy is deleted, and noted at the instruction that it
// serves. Any other physical register is described as a variable that is pinned to its family.

#pragma once

#include "registers.h"

namespace regcolor {

/// A virtual register that an instruction reads or writes in a physical one.
struct FixedOperand {
  Register Virtual;
  Family In;
  bool IsDef;
};

class FixedCopies {
public:
  /// `Entry` stands for the start of the function, which defines the arguments.
  FixedCopies(const Target &T, const Registers &Regs, MachineInstr &Entry)
      : T(T), Regs(Regs), Entry(Entry) {
    for (bool IsDef : {false, true})
      for (MachineBasicBlock &MBB : T.MF)
        for (MachineInstr &MI : make_early_inc_range(MBB))
          fold(MI, IsDef);
  }

  ArrayRef<FixedOperand> at(const MachineInstr &MI) const {
    auto Found = Fixed.find(&MI);
    return Found == Fixed.end() ? ArrayRef<FixedOperand>() : Found->second;
  }

private:
  const Target &T;
  const Registers &Regs;
  MachineInstr &Entry;
  DenseMap<const MachineInstr *, SmallVector<FixedOperand, 2>> Fixed;

  /// A copy between all or the low part of a virtual register and a physical one.
  struct Copy {
    MachineInstr &MI;
    Register Virtual;
    MCRegister Physical;
    Family In;
  };

  /// Folds `MI` if it is such a copy, to a virtual register if `IsDef` and otherwise from one.
  void fold(MachineInstr &MI, bool IsDef) {
    if (!MI.isCopy() || MI.getNumOperands() != 2)
      return;
    const MachineOperand &Virtual = MI.getOperand(IsDef ? 0 : 1);
    const MachineOperand &Physical = MI.getOperand(IsDef ? 1 : 0);
    if (!isVirtual(Virtual) || !isPhysical(Physical) || MI.getOperand(1).isUndef() ||
        MI.getOperand(0).readsReg())
      return;
    const Width &W = Regs.width(Virtual.getReg());
    for (Family F : list(Regs.families(Physical.getReg()) & W.Home)) {
      MCRegister Own = W.Members[F].Reg;
      if (Physical.getReg() !=
          (Virtual.getSubReg() ? T.TRI.getSubReg(Own, Virtual.getSubReg()) : Own))
        continue;
      Copy C{MI, Virtual.getReg(), Physical.getReg(), F};
      if (MachineInstr *Served = IsDef ? findWriter(C) : findReader(C)) {
        Fixed[Served].push_back({C.Virtual, F, IsDef});
        MI.eraseFromParent();
      }
      return;
    }
  }

  bool isIn(const MachineOperand &MO, Family F) const {
    return isPhysical(MO) && Regs.families(MO.getReg())[F];
  }

  bool touches(const MachineInstr &MI, const Copy &C) const {
    return any_of(MI.operands(), [&](const MachineOperand &MO) {
      return isIn(MO, C.In) || (MO.isRegMask() && MO.clobbersPhysReg(C.Physical));
    });
  }

  bool reads(const MachineInstr &MI, Family F) const {
    return any_of(MI.all_uses(), [&](const auto &MO) { return isIn(MO, F) && !MO.isUndef(); });
  }

  bool writesWhole(const MachineInstr &MI, MCRegister Reg) const {
    return any_of(MI.all_defs(), [&](const MachineOperand &MO) {
      return isPhysical(MO) && T.TRI.isSubRegisterEq(MO.getReg(), Reg);
    });
  }

  bool destroys(const MachineInstr &MI, MCRegister Reg) const {
    return writesWhole(MI, Reg) || any_of(MI.operands(), [&](const auto &MO) {
             return MO.isRegMask() && MO.clobbersPhysReg(Reg);
           });
  }

  /// Whether `MI` writes `Virtual`, or with `OrReads` reads it. Its folded copies count.
  bool names(const MachineInstr &MI, Register Virtual, bool OrReads) const {
    auto IsOperand = [&](const auto &MO) {
      return MO.isReg() && MO.getReg() == Virtual && (OrReads || MO.isDef());
    };
    auto IsFixed = [&](const auto &Op) { return Op.Virtual == Virtual && (OrReads || Op.IsDef); };
    return any_of(MI.operands(), IsOperand) || any_of(at(MI), IsFixed);
  }

  /// Whether nothing after `Last` reads what the physical register held at `Last`.
  bool endsAt(MachineInstr &Last, const Copy &C) const {
    MachineBasicBlock &MBB = *Last.getParent();
    if (destroys(Last, C.Physical))
      return true;
    for (MachineInstr &MI : instructionsWithoutDebug(std::next(Position(Last)), MBB.end())) {
      // A folded copy has written the register by then.
      if (any_of(at(MI), [&](const auto &Op) { return Op.In == C.In && !Op.IsDef; }))
        return true;
      if (touches(MI, C))
        return !reads(MI, C.In) && destroys(MI, C.Physical);
    }
    return none_of(MBB.successors(), [&](const MachineBasicBlock *To) {
      return any_of(To->liveins(), [&](const auto &In) { return Regs.families(In.PhysReg)[C.In]; });
    });
  }

  /// The one instruction that reads the copy's result, if the source is still unchanged there.
  MachineInstr *findReader(const Copy &C) const {
    MachineBasicBlock &MBB = *C.MI.getParent();
    for (MachineInstr &MI : instructionsWithoutDebug(std::next(Position(C.MI)), MBB.end())) {
      if (!touches(MI, C)) {
        if (MI.isTerminator() || names(MI, C.Virtual, /*OrReads=*/false))
          return nullptr;
        continue;
      }
      bool ReadsMore = any_of(MI.all_uses(), [&](const MachineOperand &MO) {
        return isIn(MO, C.In) && !T.TRI.isSubRegisterEq(C.Physical, MO.getReg());
      });
      return reads(MI, C.In) && !ReadsMore && !MI.isCopy() && endsAt(MI, C) ? &MI : nullptr;
    }
    return nullptr;
  }

  /// The instruction that wrote the copy's source, if it can as well write the copy's result.
  MachineInstr *findWriter(const Copy &C) const {
    MachineBasicBlock &MBB = *C.MI.getParent();
    for (MachineInstr &MI : reverse(make_range(MBB.begin(), Position(C.MI)))) {
      if (MI.isDebugInstr())
        continue;
      if (&MI == &Entry || touches(MI, C)) {
        bool Writes = &MI == &Entry || (writesWhole(MI, C.Physical) && !MI.isCopy());
        return Writes && !names(MI, C.Virtual, /*OrReads=*/false) && endsAt(C.MI, C) ? &MI
                                                                                     : nullptr;
      }
      if (names(MI, C.Virtual, /*OrReads=*/true))
        return nullptr;
    }
    return nullptr;
  }
};

} // namespace regcolor
