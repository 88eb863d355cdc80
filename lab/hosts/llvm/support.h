// What every part of the plugin needs: LLVM's description of the target, and a way to give up.

#pragma once

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CrashRecoveryContext.h"

namespace regcolor {

using namespace llvm;

using Class = const TargetRegisterClass *;
using Position = MachineBasicBlock::iterator;

/// Ends the compilation with an error, which clang must not present as a crash of its own.
[[noreturn]] inline void giveUp(const Twine &Cause) {
  if (CrashRecoveryContext *Recovery = CrashRecoveryContext::GetCurrent())
    Recovery->DumpStackAndCleanupOnFailure = false;
  report_fatal_error("regcolor: " + Cause, /*gen_crash_diag=*/false);
}

/// A function, and LLVM's knowledge of its target.
struct Target {
  MachineFunction &MF;
  MachineRegisterInfo &MRI = MF.getRegInfo();
  MachineFrameInfo &MFI = MF.getFrameInfo();
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();

  /// Ends the compilation with an error that names the function.
  [[noreturn]] void fail(const Twine &Cause) const {
    giveUp("function `" + MF.getName() + "`: " + Cause);
  }

  // LLVM 22 dropped the parameter TRI from these three hooks.

  void store(MachineBasicBlock &MBB, Position At, MCRegister Reg, Class RC, int Slot) const {
#if LLVM_VERSION_MAJOR >= 22
    TII.storeRegToStackSlot(MBB, At, Reg, /*isKill=*/false, Slot, RC, Register());
#else
    TII.storeRegToStackSlot(MBB, At, Reg, /*isKill=*/false, Slot, RC, &TRI, Register());
#endif
  }

  void load(MachineBasicBlock &MBB, Position At, MCRegister Reg, Class RC, int Slot) const {
#if LLVM_VERSION_MAJOR >= 22
    TII.loadRegFromStackSlot(MBB, At, Reg, Slot, RC, Register());
#else
    TII.loadRegFromStackSlot(MBB, At, Reg, Slot, RC, &TRI, Register());
#endif
  }

  /// Repeats `Definition`, which defines the virtual `Reg`.
  void recompute(MachineBasicBlock &MBB, Position At, Register Reg,
                 const MachineInstr &Definition) const {
#if LLVM_VERSION_MAJOR >= 22
    TII.reMaterialize(MBB, At, Reg, /*SubIdx=*/0, Definition);
#else
    TII.reMaterialize(MBB, At, Reg, /*SubIdx=*/0, Definition, TRI);
#endif
  }
};

inline bool isVirtual(const MachineOperand &MO) { return MO.isReg() && MO.getReg().isVirtual(); }
inline bool isPhysical(const MachineOperand &MO) { return MO.isReg() && MO.getReg().isPhysical(); }

} // namespace regcolor
