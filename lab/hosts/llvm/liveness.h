// What LLVM's later passes need to know after allocation: each block's live-in registers, and
// which operands are last uses or unused results.

#pragma once

#include "function.h"

#include "llvm/CodeGen/LiveRegUnits.h"

namespace regcolor {

/// Deletes the markers, and the copies whose two ends got one register.
inline void removeEmptyInstructions(const Target &T, const Function &F) {
  for (MachineInstr *Marker : F.Markers)
    Marker->eraseFromParent();
  for (MachineBasicBlock &MBB : T.MF)
    for (MachineInstr &MI : make_early_inc_range(MBB)) {
      if (!MI.isIdentityCopy())
        continue;
      // Such a copy still says that a register, or more of it, has a value from here on.
      if (MI.getOperand(1).isUndef() || MI.getNumOperands() > 2)
        MI.setDesc(T.TII.get(TargetOpcode::KILL));
      else
        MI.eraseFromParent();
    }
}

inline void recomputeLiveIns(const Target &T) {
  SmallVector<MachineBasicBlock *> All;
  for (MachineBasicBlock &MBB : reverse(T.MF)) {
    // What is stale would keep itself alive around a loop.
    MBB.clearLiveIns();
    All.push_back(&MBB);
  }
  fullyRecomputeLiveIns(All);
}

inline void removeResults(LiveRegUnits &Live, const MachineInstr &MI) {
  for (const MachineOperand &MO : MI.operands()) {
    if (MO.isRegMask())
      Live.removeRegsNotPreserved(MO.getRegMask());
    else if (isPhysical(MO) && MO.isDef())
      Live.removeReg(MO.getReg());
  }
}

/// Sets the flags `killed` and `dead` on allocatable registers, and deletes each of `Constants`
/// whose every use has been given a recomputation.
inline void recomputeFlags(const Target &T, const Registers &Regs, MachineBasicBlock &MBB,
                           const DenseSet<const MachineInstr *> &Constants) {
  auto IsOurs = [&](const MachineOperand &MO) {
    return isPhysical(MO) && Regs.families(MO.getReg()).any();
  };
  LiveRegUnits Live(T.TRI);
  Live.addLiveOuts(MBB);
  for (MachineInstr &MI : make_early_inc_range(reverse(MBB))) {
    if (MI.isDebugInstr())
      continue;
    for (MachineOperand &MO : MI.operands())
      if (IsOurs(MO) && MO.isDef())
        MO.setIsDead(Live.available(MO.getReg()));
    if (Constants.contains(&MI) && MI.allDefsAreDead()) {
      MI.eraseFromParent();
      continue;
    }
    removeResults(Live, MI);
    // Of two uses of one register, only one may be its last: x86's pass for LEA relies on that.
    for (MachineOperand &MO : MI.all_uses())
      if (IsOurs(MO) && MO.readsReg()) {
        MO.setIsKill(Live.available(MO.getReg()));
        Live.addReg(MO.getReg());
      }
  }
}

inline void restoreLiveness(const Target &T, const Registers &Regs, const Function &F) {
  DenseSet<const MachineInstr *> Constants;
  for (const Instruction &I : F.Instructions)
    if (I.IsConstant)
      Constants.insert(I.MI);
  removeEmptyInstructions(T, F);
  recomputeLiveIns(T);
  for (MachineBasicBlock &MBB : T.MF)
    recomputeFlags(T, Regs, MBB, Constants);
}

} // namespace regcolor
