// Control flow: the edges that leave a block in its middle, and where an edge's code can go.

#pragma once

#include "support.h"

#include "llvm/CodeGen/LivePhysRegs.h"
#include "llvm/CodeGen/MachineBlockFrequencyInfo.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"

namespace regcolor {

using Blocks = SmallSetVector<MachineBasicBlock *, 4>;

inline Blocks distinctSuccessors(MachineBasicBlock &MBB) {
  return {MBB.succ_begin(), MBB.succ_end()};
}

/// The chance of going from one block to another. A successor may be listed twice.
inline BranchProbability probability(const MachineBasicBlock &From, const MachineBasicBlock &To) {
  BranchProbability Sum = BranchProbability::getZero();
  for (auto It = From.succ_begin(); It != From.succ_end(); ++It)
    if (*It == &To)
      Sum += From.getSuccProbability(It);
  return Sum;
}

class Edges {
public:
  /// Ends each block at its invoke or `asm goto`. LLVM does not count those as terminators, but
  /// what a landing pad finds in the registers is what they held at the call.
  Edges(const Target &T, const MachineBlockFrequencyInfo &Info) : T(T) {
    putLabelsFirst();
    for (MachineBasicBlock *MBB : to_vector(make_pointer_range(T.MF))) {
      Frequencies[MBB] = Info.getBlockFreqRelativeToEntryBlock(MBB);
      if (MachineInstr *Exit = findEarlyExit(*MBB))
        cutAfter(*Exit);
    }
    findTables();
  }

  /// The invoke or `asm goto` that ends `MBB`, if any. What follows it names no allocatable
  /// register.
  MachineInstr *earlyExit(const MachineBasicBlock &MBB) const { return EarlyExits.lookup(&MBB); }

  /// How often `MBB` runs in one call.
  double frequency(const MachineBasicBlock &MBB) const { return Frequencies.lookup(&MBB); }

  /// Whether `split` can lead this edge through a new block.
  bool canSplit(MachineBasicBlock &From, MachineBasicBlock &To) const {
    if (To.isEHPad() || earlyExit(From))
      return false;
    if (any_of(From.terminators(), isIndirectBranch))
      return OwnTables.contains(&From) && !To.hasAddressTaken();
    // A block whose address is taken may be reached otherwise than its terminators say.
    MachineBasicBlock *Taken = nullptr;
    MachineBasicBlock *NotTaken = nullptr;
    SmallVector<MachineOperand> Condition;
    return !To.hasAddressTaken() || !T.TII.analyzeBranch(From, Taken, NotTaken, Condition);
  }

  /// Puts an empty block on the edge. LLVM's own routine would update analyses that are stale.
  MachineBasicBlock &split(MachineBasicBlock &From, MachineBasicBlock &To) const {
    MachineBasicBlock &New = *T.MF.CreateMachineBasicBlock();
    bool FallsThrough = fallsInto(From, To);
    T.MF.insert(FallsThrough ? To.getIterator() : T.MF.end(), &New);
    New.setCallFrameSize(To.getCallFrameSize());
    // Recomputing a constant looks at whether the flags are live.
    for (const auto &LiveIn : To.liveins())
      New.addLiveIn(LiveIn);
    while (From.isSuccessor(&To))
      From.ReplaceUsesOfBlockWith(&To, &New);
    for (unsigned Table : OwnTables.lookup(&From))
      T.MF.getJumpTableInfo()->ReplaceMBBInJumpTable(Table, &To, &New);
    New.addSuccessor(&To, BranchProbability::getOne());
    if (!FallsThrough)
      T.TII.insertUnconditionalBranch(New, &To, DebugLoc());
    return New;
  }

private:
  const Target &T;
  DenseMap<const MachineBasicBlock *, double> Frequencies;
  DenseMap<const MachineBasicBlock *, MachineInstr *> EarlyExits;
  /// The jump tables that only this block can be using.
  DenseMap<const MachineBasicBlock *, SmallVector<unsigned, 1>> OwnTables;

  static bool isIndirectBranch(const MachineInstr &MI) { return MI.isIndirectBranch(); }

  static bool fallsInto(MachineBasicBlock &From, const MachineBasicBlock &To) {
    Position Last = From.getLastNonDebugInstr();
    return From.isLayoutSuccessor(&To) && (Last == From.end() || !Last->isBarrier());
  }

  static bool names(const MachineInstr &MI, const MachineBasicBlock &MBB) {
    return any_of(MI.operands(), [&](const auto &MO) { return MO.isMBB() && MO.getMBB() == &MBB; });
  }

  /// The unwinder enters a landing pad at its label, so code before that would never run. Under
  /// `-g`, LLVM leaves `DBG_VALUE`s there, and puts the copies for phis in front of those.
  void putLabelsFirst() const {
    DenseSet<const MCSymbol *> Labels;
    for (const LandingPadInfo &Pad : T.MF.getLandingPads())
      Labels.insert(Pad.LandingPadLabel);
    for (MachineBasicBlock &MBB : T.MF) {
      Position Label = find_if(MBB, [&](const MachineInstr &MI) {
        return MI.isEHLabel() && Labels.contains(MI.getOperand(0).getMCSymbol());
      });
      if (MBB.isEHPad() && Label != MBB.end() && Label != MBB.begin())
        MBB.splice(MBB.begin(), &MBB, Label);
    }
  }

  /// An invoke is the last call before the last label of a block that leads to a landing pad.
  static MachineInstr *findEarlyExit(MachineBasicBlock &MBB) {
    bool IsInvoke = false;
    for (MachineInstr &MI : reverse(MBB)) {
      IsInvoke |= MI.isEHLabel() && MBB.hasEHPadSuccessor();
      if (MI.getOpcode() == TargetOpcode::INLINEASM_BR ||
          (IsInvoke && (MI.isCall() || MI.isInlineAsm())))
        return &MI;
    }
    return nullptr;
  }

  /// Moves what follows `Exit` to a new block. The end of a call sequence and the label that ends
  /// an invoke's range stay, so that the landing pad has the stack and the range that it had.
  void cutAfter(MachineInstr &Exit) {
    MachineBasicBlock &First = *Exit.getParent();
    Position Cut = std::next(Position(Exit));
    if (Position Next = skipDebugInstructionsForward(Cut, First.end());
        Next != First.end() && Next->getOpcode() == T.TII.getCallFrameDestroyOpcode())
      Cut = std::next(Next);
    Position Label = std::find_if(Cut, First.end(), [](const auto &MI) { return MI.isEHLabel(); });
    if (any_of(make_range(Cut, Label),
               [&](const MachineInstr &MI) { return T.TII.isFrameInstr(MI); }))
      T.fail("regcolor cannot handle code between an invoke and the end of its call sequence");

    MachineBasicBlock &Rest = *T.MF.CreateMachineBasicBlock(First.getBasicBlock());
    T.MF.insert(std::next(First.getIterator()), &Rest);
    bool HasLabel = Label != First.end();
    Rest.splice(Rest.end(), &First, Cut, First.end());
    if (HasLabel)
      First.splice(First.end(), &Rest, Label);

    BranchProbability Onward = BranchProbability::getZero();
    for (MachineBasicBlock *To : distinctSuccessors(First)) {
      auto Names = [&](const MachineInstr &MI) { return names(MI, *To); };
      bool IsEarly = To->isEHPad() || Names(Exit);
      if (!IsEarly ||
          (!To->isEHPad() && (any_of(Rest.terminators(), Names) || fallsInto(Rest, *To)))) {
        Onward += probability(First, *To);
        Rest.addSuccessor(To, probability(First, *To));
      }
      while (!IsEarly && First.isSuccessor(To))
        First.removeSuccessor(To);
    }
    First.addSuccessor(&Rest, Onward);
    First.normalizeSuccProbs();
    Rest.normalizeSuccProbs();
    LivePhysRegs Live;
    computeAndAddLiveIns(Live, Rest);
    Frequencies[&Rest] =
        frequency(First) * Onward.getNumerator() / BranchProbability::getDenominator();
    EarlyExits[&First] = &Exit;
  }

  /// LLVM does not record which jump uses a table, but the targets usually tell.
  void findTables() {
    if (!T.MF.getJumpTableInfo())
      return;
    SmallVector<MachineBasicBlock *> Jumps;
    for (MachineBasicBlock &MBB : T.MF)
      if (any_of(MBB.terminators(), isIndirectBranch))
        Jumps.push_back(&MBB);
    for (auto [Number, Table] : enumerate(T.MF.getJumpTableInfo()->getJumpTables())) {
      Blocks Targets(Table.MBBs.begin(), Table.MBBs.end());
      auto MayUse = [&](const MachineBasicBlock *Jump) {
        return all_of(Targets, [&](const MachineBasicBlock *To) { return Jump->isSuccessor(To); });
      };
      auto Users = to_vector(make_filter_range(Jumps, MayUse));
      if (Users.size() == 1 && distinctSuccessors(*Users.front()).size() == Targets.size())
        OwnTables[Users.front()].push_back(Number);
    }
  }
};

} // namespace regcolor
