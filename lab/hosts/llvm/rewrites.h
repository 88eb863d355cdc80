// Two changes that an allocation may ask of an instruction: exchanging two inputs, and having an
// operand in memory. LLVM can only say whether one is possible by making it, so each is tried on a
// copy of the instruction before it is offered.

#pragma once

#include "registers.h"

namespace regcolor {

/// Two operands of an instruction, by LLVM's numbers. The first is tied to operand 0.
using Pair = std::pair<unsigned, unsigned>;

/// The families that operand `Index` of `MI`, a virtual register, may be in.
inline Families allowedFamilies(const Target &T, const Registers &Regs, const MachineInstr &MI,
                                unsigned Index, Class *Named = nullptr) {
  Register Reg = MI.getOperand(Index).getReg();
  const Width &W = Regs.width(Reg);
  Class RC = MI.getRegClassConstraintEffect(Index, W.RC, &T.TII, &T.TRI);
  RC = RC ? RC : T.MRI.getRegClass(Reg);
  if (Named)
    *Named = RC;
  return Regs.allowed(W, RC);
}

/// Folds the slot into the one operand of `MI` that names `Reg`. The new instruction, if there is
/// one, stands before `MI`. LLVM takes the width of the access from the slot's size.
inline MachineInstr *foldSlot(const Target &T, const Registers &Regs, MachineInstr &MI,
                              Register Reg, int Slot) {
  auto *Operand =
      find_if(MI.operands(), [&](const auto &MO) { return MO.isReg() && MO.getReg() == Reg; });
  int64_t Size = T.MFI.getObjectSize(Slot);
  T.MFI.setObjectSize(Slot, T.TRI.getSpillSize(*Regs.width(Reg).RC));
  MachineInstr *Folded = T.TII.foldMemoryOperand(MI, {Operand->getOperandNo()}, Slot);
  T.MFI.setObjectSize(Slot, Size);
  return Folded;
}

class Trials {
public:
  Trials(const Target &T, const Registers &Regs) : T(T), Regs(Regs) {}
  Trials(const Trials &) = delete;
  Trials &operator=(const Trials &) = delete;
  ~Trials() {
    if (Slot)
      T.MFI.RemoveStackObject(*Slot);
  }

  bool canCommute(MachineInstr &MI, Pair Inputs) const {
    MachineInstr &Copy = copyOf(MI);
    bool Works = T.TII.commuteInstruction(Copy, /*NewMI=*/false, Inputs.first, Inputs.second);
    Copy.eraseFromParent();
    return Works;
  }

  /// Whether `Reg` can be in memory in `MI`, perhaps after `Commuted` have been exchanged.
  bool canFold(MachineInstr &MI, Register Reg, std::optional<Pair> Commuted = std::nullopt) {
    MachineInstr &Copy = copyOf(MI);
    if (Commuted)
      T.TII.commuteInstruction(Copy, /*NewMI=*/false, Commuted->first, Commuted->second);
    MachineInstr *Folded = foldSlot(T, Regs, Copy, Reg, slotFor(Regs.width(Reg).RC));
    bool Works =
        Folded && std::next(Position(Folded)) == Position(Copy) && asksNoMore(*Folded, Copy);
    if (Folded)
      Folded->eraseFromParent();
    Copy.eraseFromParent();
    return Works;
  }

private:
  const Target &T;
  const Registers &Regs;
  std::optional<int> Slot;

  MachineInstr &copyOf(MachineInstr &MI) const {
    return *MI.getParent()->insert(Position(MI), T.MF.CloneMachineInstr(&MI));
  }

  /// A slot that is aligned no better than any real one will be.
  int slotFor(Class RC) {
    if (!Slot)
      Slot = T.MFI.CreateSpillStackObject(1, Align(1));
    Align Stack = T.MF.getSubtarget().getFrameLowering()->getStackAlign();
    T.MFI.setObjectAlignment(*Slot, std::min(T.TRI.getSpillAlign(*RC), Stack));
    return *Slot;
  }

  /// Whether each virtual operand of `New` allows all that some such operand of `Old` does.
  bool asksNoMore(const MachineInstr &New, const MachineInstr &Old) const {
    return all_of(New.operands(), [&](const MachineOperand &Now) {
      return !isVirtual(Now) || any_of(Old.operands(), [&](const MachineOperand &Was) {
        return Was.isReg() && Was.getReg() == Now.getReg() && Was.isDef() == Now.isDef() &&
               Was.isTied() == Now.isTied() &&
               (allowedFamilies(T, Regs, Old, Was.getOperandNo()) &
                ~allowedFamilies(T, Regs, New, Now.getOperandNo()))
                   .none();
      });
    });
  }
};

} // namespace regcolor
