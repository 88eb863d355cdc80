// A register allocator for stock LLVM that holds no strategy. It describes each function to the
// regcolor process that started the compiler, and applies the checked answer.
//
// Loading the plugin makes it the default allocator, in the place of greedy: after the two-address
// pass, the coalescer and the scheduler. It knows of a target only what LLVM tells it. The parts
// are headers, so that LLVM's own are compiled once.

#include "describe.h"
#include "liveness.h"
#include "variables.h"

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/RegAllocRegistry.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/Support/CommandLine.h"

namespace regcolor {
namespace {

/// How many results LLVM has given registers to before us. Only its rewriter makes one renamable.
unsigned countLeftToLLVM(const MachineFunction &MF) {
  unsigned Count = 0;
  for (const MachineBasicBlock &MBB : MF)
    for (const MachineInstr &MI : MBB)
      Count += count_if(MI.all_defs(),
                        [](const auto &MO) { return isPhysical(MO) && MO.isRenamable(); });
  return Count;
}

/// Whether an instruction that will run names a virtual register.
bool hasVirtualRegisters(const MachineRegisterInfo &MRI) {
  return any_of(seq(MRI.getNumVirtRegs()), [&](unsigned Index) {
    return !MRI.reg_nodbg_empty(Register::index2VirtReg(Index));
  });
}

class Allocator : public MachineFunctionPass {
public:
  Allocator() : MachineFunctionPass(Identity) {
    // That analysis takes the debug values out of a function, and only LLVM's rewriter puts them
    // back.
    static_cast<cl::opt<bool> *>(cl::getRegisteredOptions()["live-debug-variables"])
        ->setValue(false);
  }

  StringRef getPassName() const override { return "regcolor"; }

  /// LLVM's greedy allocator runs first, on the classes that the model lacks and on no other. We
  /// then see those values in physical registers.
  void preparePassManager(PMStack &Stack) override {
    auto IsForLLVM = [](const TargetRegisterInfo &TRI, const MachineRegisterInfo &MRI,
                        Register Reg) { return isLeftToLLVM(TRI, *MRI.getRegClass(Reg)); };
    PMTopLevelManager &Manager = *Stack.top()->getTopLevelManager();
    Manager.schedulePass(createGreedyRegisterAllocator(IsForLLVM));
    Manager.schedulePass(createVirtRegRewriter(/*ClearVirtRegs=*/false));
  }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<MachineBlockFrequencyInfoWrapperPass>();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  MachineFunctionProperties getSetProperties() const override {
    return MachineFunctionProperties().set(MachineFunctionProperties::Property::NoVRegs);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    Target T{MF};
    const Triple &Of = MF.getSubtarget().getTargetTriple();
    if (!is_contained({Triple::x86_64, Triple::aarch64, Triple::riscv64}, Of.getArch()))
      T.fail("the target " + Of.str() + " is none of x86-64, aarch64 and riscv64");
    if (MF.hasEHFunclets())
      T.fail("regcolor cannot handle the exceptions of Windows");
    if (hasVirtualRegisters(T.MRI))
      allocate(T);
    if (hasVirtualRegisters(T.MRI))
      T.fail("a virtual register is left after allocation");
    forgetVirtualRegisters(T);
    T.MRI.clearVirtRegs();
    return true;
  }

private:
  static inline char Identity = 0;
  Connection Regcolor;

  void allocate(const Target &T) {
    unsigned LeftToLLVM = countLeftToLLVM(T.MF);
    Registers Regs(T);
    Edges Flow(T, getAnalysis<MachineBlockFrequencyInfoWrapperPass>().getMBFI());
    Machine M(T, Regs);
    Function F;
    Describer(T, Regs, Flow, M, F).describe();

    std::string Request;
    raw_string_ostream Stream(Request);
    json::OStream Out(Stream);
    SmallVector<unsigned> Watched = watchedValues(T, F);
    Writer(T, Regs, M, F, Out).write(LeftToLLVM, Watched);
    Answer A = Regcolor.ask(T, Request);

    std::optional<Variables> Debug;
    if (!Watched.empty())
      Debug.emplace(T, F, A);
    Applier Applied(T, Regs, Flow, F, A);
    Applied.apply();
    if (Debug)
      Debug->place(Applied);
    restoreLiveness(T, Regs, F);
  }
};

const bool IsInstalled = [] {
  RegisterRegAlloc::setDefault([]() -> FunctionPass * { return new Allocator(); });
  return true;
}();

} // namespace
} // namespace regcolor
