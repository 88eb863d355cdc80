// From LLVM's instructions to operands and constraints.
//
// The function is past the two-address pass and the coalescer, so it is not in SSA form, and a tied
// result has the virtual register of its input. regcolor renames it.

#pragma once

#include "copies.h"
#include "function.h"

#include "llvm/CodeGen/LiveRegUnits.h"
#include "llvm/CodeGen/TargetLowering.h"

namespace regcolor {

class Describer {
public:
  Describer(const Target &T, const Registers &Regs, const Edges &Flow, Machine &M, Function &F)
      : T(T), Regs(Regs), Flow(Flow), M(M), F(F), Entry(mark(T.MF.front(), T.MF.front().begin())),
        Copies(T, Regs, Entry), Try(T, Regs) {}

  void describe() {
    for (MachineBasicBlock &MBB : T.MF)
      describe(MBB);
    for (Instruction &I : F.Instructions)
      offerRemat(I);
    for (Instruction &I : F.Instructions) {
      offerMemoryOperand(I);
      offerCommuting(I);
    }
    markSecondReturns();
  }

private:
  const Target &T;
  const Registers &Regs;
  const Edges &Flow;
  Machine &M;
  Function &F;
  MachineInstr &Entry;
  FixedCopies Copies;
  Trials Try;
  DenseMap<Family, unsigned> ValueOfFamily;
  /// The families whose pinned variable holds something at this point of the current block.
  Families Defined;

  /// Inserts an instruction that does nothing, for edits to stand before or after.
  MachineInstr &mark(MachineBasicBlock &MBB, Position At) {
    F.Markers.push_back(BuildMI(MBB, At, DebugLoc(), T.TII.get(TargetOpcode::KILL)));
    return *F.Markers.back();
  }

  void describe(MachineBasicBlock &MBB) {
    MachineInstr *Exit = Flow.earlyExit(MBB);
    if (!Exit && MBB.getFirstTerminator() == MBB.end())
      mark(MBB, MBB.end());
    // Nothing may come before a landing pad's label.
    Position Begin = MBB.isEHPad() ? MBB.SkipPHIsAndLabels(MBB.begin()) : MBB.begin();
    Position End = Exit ? std::next(Position(Exit)) : MBB.end();
    Block B{&MBB,
            Flow.frequency(MBB),
            unsigned(F.Instructions.size()),
            0,
            unsigned(F.Edges.size()),
            0,
            MBB.succ_size() == 1 && !Exit};

    Defined.reset();
    for (const auto &LiveIn : MBB.liveins())
      Defined |= MBB.isEntryBlock() ? Families() : Regs.families(LiveIn.PhysReg);
    for (MachineInstr &MI : instructionsWithoutDebug(Begin, End)) {
      Instruction I = describe(
          MI, /*IsLast=*/skipDebugInstructionsForward(std::next(Position(MI)), End) == End);
      B.OnlyJumps &= !I.IsTerminator || (I.Operands.empty() && !I.Clobbers);
      F.Instructions.push_back(std::move(I));
    }
    for (MachineBasicBlock *To : distinctSuccessors(MBB))
      F.Edges.push_back({&MBB, To, hasOneEntry(*To) || B.OnlyJumps || Flow.canSplit(MBB, *To)});
    B.End = F.Instructions.size();
    B.EdgesEnd = F.Edges.size();
    F.BlockNumbers[&MBB] = F.Blocks.size();
    F.Blocks.push_back(B);
  }

  Instruction describe(MachineInstr &MI, bool IsLast) {
    if (MI.isBundle() || MI.getOpcode() == TargetOpcode::STATEPOINT)
      T.fail("regcolor cannot handle " + T.TII.getName(MI.getOpcode()));
    Instruction I{&MI};
    I.IsTerminator = MI.isTerminator() || IsLast;
    addVirtuals(I);
    for (const FixedOperand &Op : Copies.at(MI))
      I.Operands.push_back({valueOf(Op.Virtual), roleOf(MI, Op.In, Op.IsDef), Constraint::Fixed,
                            Regs.number(Regs.width(Op.Virtual).Kind, Op.In)});
    addPhysicals(I, IsLast);
    markCopy(I);
    return I;
  }

  unsigned valueOf(Register Virtual) {
    auto [Entry, IsNew] = F.ValueOfVirtual.try_emplace(Virtual, F.Values.size());
    if (IsNew) {
      const Width &W = Regs.width(Virtual);
      F.Values.push_back({Virtual, M.classOf(W.Kind, W.Home, W.RC), std::nullopt});
    }
    return Entry->second;
  }

  /// One operand for each virtual register that is written, and then one for each that is read.
  /// An undefined input gets none, since any register will do for it.
  void addVirtuals(Instruction &I) {
    const MachineInstr &MI = *I.MI;
    for (bool IsDef : {true, false})
      for (const MachineOperand &MO : MI.operands())
        if (isVirtual(MO) && (IsDef ? MO.isDef() : MO.readsReg()) &&
            !findOperand(I, MO.getReg(), IsDef))
          I.Operands.push_back(virtualOperand(MI, MO.getReg(), IsDef));
    for (const MachineOperand &MO : MI.all_defs()) {
      // Writing a part of a register keeps the rest, which is a tie too.
      bool IsTied =
          MO.isTied() && MI.getOperand(MI.findTiedOperandIdx(MO.getOperandNo())).readsReg();
      if (!isVirtual(MO) || !(IsTied || MO.readsReg()))
        continue;
      Operand *Input = findOperand(I, MO.getReg(), /*IsDef=*/false);
      if (!Input)
        T.fail("a result of " + T.TII.getName(MI.getOpcode()) + " is tied to another register");
      Operand &Result = *findOperand(I, MO.getReg(), /*IsDef=*/true);
      Result.Needs = Constraint::Tied;
      Result.Argument = Input - I.Operands.begin();
    }
  }

  static Operand *findOperand(Instruction &I, Register Virtual, bool IsDef) {
    auto *Found = find_if(I.Operands, [&](const Operand &Op) {
      return Op.Virtual == Virtual && Op.isDef() == IsDef;
    });
    return Found == I.Operands.end() ? nullptr : Found;
  }

  /// Every mention of `Virtual` in `MI` narrows the class, since ties and undefined inputs put
  /// several of them in one register.
  Operand virtualOperand(const MachineInstr &MI, Register Virtual, bool IsDef) {
    const Width &W = Regs.width(Virtual);
    Families Allowed = W.Home;
    Class Named = W.RC;
    Role Does = IsDef ? Role::Def : Role::Use;
    for (const MachineOperand &MO : MI.operands())
      if (MO.isReg() && MO.getReg() == Virtual) {
        Allowed &= allowedFamilies(T, Regs, MI, MO.getOperandNo(), &Named);
        Does = IsDef && MO.isEarlyClobber() ? Role::EarlyDef : Does;
      }
    return {valueOf(Virtual), Does, Constraint::Class, M.classOf(W.Kind, Allowed, Named), Virtual};
  }

  /// A result is early if LLVM says so, unless the instruction also reads that family.
  Role roleOf(const MachineInstr &MI, Family In, bool IsDef) const {
    auto IsIn = [&](const MachineOperand &MO) {
      return isPhysical(MO) && Regs.families(MO.getReg())[In];
    };
    auto IsEarly = [&](const MachineOperand &MO) { return IsIn(MO) && MO.isEarlyClobber(); };
    if (!IsDef)
      return Role::Use;
    return any_of(MI.all_defs(), IsEarly) && none_of(MI.all_uses(), IsIn) ? Role::EarlyDef
                                                                          : Role::Def;
  }

  void addPinned(Instruction &I, MCRegister Reg, const Families &Set, bool IsDef) {
    for (Family In : list(Set)) {
      auto [Known, IsNew] = ValueOfFamily.try_emplace(In, F.Values.size());
      unsigned Kind = Regs.narrowestKind(In);
      unsigned Number = Known->second;
      if (IsNew)
        F.Values.push_back({Reg, Kind, In});
      if (T.TRI.isSuperRegister(F.Values[Number].Reg, Reg))
        F.Values[Number].Reg = Reg;
      if (none_of(I.Operands,
                  [&](const Operand &Op) { return Op.Value == Number && Op.isDef() == IsDef; }))
        I.Operands.push_back(
            {Number, roleOf(*I.MI, In, IsDef), Constraint::Fixed, Regs.number(Kind, In)});
    }
  }

  /// The physical registers that `MI` writes, dead or not, beyond its operands. The start of the
  /// function writes the arguments, and an invoke what its landing pad gets from the unwinder.
  SmallVector<MCRegister> unlistedResults(const MachineInstr &MI, bool IsLast) const {
    SmallVector<MCRegister> Results;
    auto AddLiveIns = [&](const MachineBasicBlock &MBB, auto IsResult) {
      for (const auto &LiveIn : MBB.liveins())
        if (IsResult(LiveIn.PhysReg))
          Results.push_back(LiveIn.PhysReg);
    };
    if (&MI == &Entry)
      AddLiveIns(*MI.getParent(), [](MCRegister) { return true; });
    for (const MachineBasicBlock *To : MI.getParent()->successors())
      if (IsLast && To->isEHPad())
        AddLiveIns(*To, [&](MCRegister Reg) { return isExceptionRegister(Reg); });
    return Results;
  }

  bool isExceptionRegister(MCRegister Reg) const {
    const TargetLowering &Lowering = *T.MF.getSubtarget().getTargetLowering();
    const Constant *Personality = T.MF.getFunction().getPersonalityFn();
    return T.TRI.regsOverlap(Reg, Lowering.getExceptionPointerRegister(Personality)) ||
           T.TRI.regsOverlap(Reg, Lowering.getExceptionSelectorRegister(Personality));
  }

  /// Physical registers become pinned variables, and masks and dead results become clobbers.
  void addPhysicals(Instruction &I, bool IsLast) {
    const MachineInstr &MI = *I.MI;
    Families FoldedUses;
    Families FoldedDefs;
    for (const FixedOperand &Op : Copies.at(MI))
      (Op.IsDef ? FoldedDefs : FoldedUses).set(Op.In);
    for (const MachineOperand &MO : MI.all_uses())
      if (isPhysical(MO) && !MO.isUndef())
        addPinned(I, MO.getReg(), Regs.families(MO.getReg()) & Defined & ~FoldedUses,
                  /*IsDef=*/false);

    Clobbers Lost = maskClobbers(MI, IsLast);
    Families Written;
    auto AddResult = [&](MCRegister Reg) {
      Families Set = Regs.families(Reg) & ~FoldedDefs;
      addPinned(I, Reg, Set, /*IsDef=*/true);
      Written |= Set;
    };
    for (MCRegister Reg : unlistedResults(MI, IsLast))
      AddResult(Reg);
    for (const MachineOperand &MO : MI.all_defs()) {
      if (!isPhysical(MO))
        continue;
      Families Kept = Regs.families(MO.getReg()) & Defined;
      Kept = Kept.any() && isPartOfMore(MI, MO.getReg()) ? Kept : Families();
      addPinned(I, MO.getReg(), Kept, /*IsDef=*/false);
      if (!MO.isDead() || MO.isEarlyClobber() || Kept.any())
        AddResult(MO.getReg());
      for (Family In : list(Regs.families(MO.getReg()) & ~Written & ~FoldedDefs))
        Lost[Regs.narrowestKind(In)].set(In);
    }

    Defined &= ~(FoldedUses | FoldedDefs);
    for (auto [Kind, Set] : enumerate(Lost))
      Defined &= Regs.kinds()[Kind].HasLowPart ? Defined : ~Set;
    Defined |= Written;
    if (any_of(Lost, [](const Families &Set) { return Set.any(); }))
      I.Clobbers = M.clobbersOf(Lost);
  }

  Clobbers maskClobbers(const MachineInstr &MI, bool IsLast) const {
    SmallVector<const uint32_t *, 2> Masks;
    for (const MachineOperand &MO : MI.operands())
      if (MO.isRegMask())
        Masks.push_back(MO.getRegMask());
    if (IsLast && MI.getParent()->hasEHPadSuccessor())
      if (const uint32_t *Mask = T.TRI.getCustomEHPadPreservedMask(T.MF))
        Masks.push_back(Mask);
    Clobbers Lost(Regs.kinds().size());
    for (const uint32_t *Mask : Masks)
      for (auto [Kind, Set] : enumerate(Lost))
        Set |= Regs.clobbered(Mask, Kind);
    return Lost;
  }

  /// Whether another part of the family of `Reg` lives on through `MI`, as ah may when al is
  /// written.
  bool isPartOfMore(const MachineInstr &MI, MCRegister Reg) const {
    const MachineBasicBlock &MBB = *MI.getParent();
    LiveRegUnits Written(T.TRI);
    auto IsOlder = [&](MCRegister Read) {
      return (Regs.families(Read) & Regs.families(Reg)).any() &&
             any_of(T.TRI.regunits(Read), [&](MCRegUnit Unit) {
               return !Written.getBitVector().test(static_cast<unsigned>(Unit));
             });
    };
    for (const MachineInstr &Later :
         instructionsWithoutDebug(MachineBasicBlock::const_iterator(MI), MBB.end())) {
      if (&Later != &MI && any_of(Later.all_uses(), [&](const auto &MO) {
            return isPhysical(MO) && MO.readsReg() && IsOlder(MO.getReg());
          }))
        return true;
      for (const MachineOperand &MO : Later.operands())
        if (MO.isRegMask() && MO.clobbersPhysReg(Reg))
          return false;
      for (const MachineOperand &MO : Later.all_defs())
        if (isPhysical(MO))
          Written.addReg(MO.getReg());
      if (none_of(T.TRI.superregs(Reg), [&](MCRegister Wider) {
            return Regs.families(Wider).count() == 1 && IsOlder(Wider);
          }))
        return false;
    }
    return any_of(MBB.successors(), [&](const MachineBasicBlock *To) {
      return any_of(To->liveins(), [&](const auto &LiveIn) { return IsOlder(LiveIn.PhysReg); });
    });
  }

  /// In the model, a copy moves a whole value to another of the same width.
  void markCopy(Instruction &I) const {
    const MachineInstr &MI = *I.MI;
    if (!MI.isFullCopy() || MI.getNumOperands() != 2 || I.Operands.size() != 2 || I.Clobbers ||
        I.Operands[0].isDef() == I.Operands[1].isDef())
      return;
    if (!I.Operands[0].isDef())
      std::swap(I.Operands[0], I.Operands[1]);
    const Value &To = F.Values[I.Operands[0].Value];
    const Value &From = F.Values[I.Operands[1].Value];
    if (To.Pin && From.Pin)
      return;
    const Width &W = Regs.width(To.Pin ? From.Reg : To.Reg);
    if (std::optional<Family> Pin = To.Pin ? To.Pin : From.Pin) {
      I.IsCopy = W.Kind == Regs.narrowestKind(*Pin) &&
                 MI.getOperand(To.Pin ? 0 : 1).getReg() == W.Members[*Pin].Reg;
      return;
    }
    const Width &Other = Regs.width(From.Reg);
    I.IsCopy = W.Kind == Other.Kind && T.TRI.getSpillSize(*W.RC) == T.TRI.getSpillSize(*Other.RC);
  }

  void offerRemat(Instruction &I) {
    if (I.Operands.size() != 1 || !I.Operands[0].isDef() || !I.Operands[0].Virtual || I.Clobbers ||
        I.IsTerminator)
      return;
    I.IsConstant =
        T.MRI.getUniqueVRegDef(I.Operands[0].Virtual) && T.TII.isTriviallyReMaterializable(*I.MI);
    if (I.IsConstant)
      F.Values[I.Operands[0].Value].Constant = I.MI;
  }

  /// Whether `Op` stands for one untied operand that allows its value's every register.
  bool isPlain(const Instruction &I, const Operand &Op) const {
    auto Mentions = make_filter_range(I.MI->operands(), [&](const MachineOperand &MO) {
      return MO.isReg() && MO.getReg() == Op.Virtual;
    });
    return Op.Virtual && Op.Needs == Constraint::Class && Op.Argument == F.Values[Op.Value].Class &&
           hasSingleElement(Mentions) && !Mentions.begin()->isTied() &&
           !Mentions.begin()->isImplicit() && !(Op.isDef() && Mentions.begin()->getSubReg());
  }

  /// An instruction can have one operand in memory, so only the last that could be is offered. A
  /// constant never is, since a slot would cost it the store that recomputing saves.
  void offerMemoryOperand(Instruction &I) {
    const MachineInstr &MI = *I.MI;
    if (I.IsTerminator || MI.isCall() || MI.isInlineAsm() || (MI.isCopy() && !I.IsCopy) ||
        (MI.isPseudo() && MI.getOpcode() <= TargetOpcode::GENERIC_OP_END && !MI.isCopy()))
      return;
    for (Operand &Op : reverse(I.Operands))
      if (isPlain(I, Op) && !F.Values[Op.Value].Constant &&
          (I.IsCopy || Try.canFold(*I.MI, Op.Virtual))) {
        Op.Needs = Constraint::Any;
        return;
      }
  }

  void offerCommuting(Instruction &I) {
    MachineInstr &MI = *I.MI;
    if (!MI.isCommutable() || I.IsTerminator || !isVirtual(MI.getOperand(0)) ||
        !MI.getOperand(0).isTied() || MI.getOperand(0).isEarlyClobber())
      return;
    Pair Inputs{MI.findTiedOperandIdx(0), unsigned(TargetInstrInfo::CommuteAnyOperandIndex)};
    if (!T.TII.findCommutedOpIndices(MI, Inputs.first, Inputs.second))
      return;
    // Each of the two virtual registers must be whole, and be read nowhere else in the instruction.
    auto InputOf = [&](unsigned Index, ptrdiff_t Mentions) -> Operand * {
      const MachineOperand &MO = MI.getOperand(Index);
      auto IsSame = [&](const MachineOperand &Other) {
        return Other.isReg() && Other.getReg() == MO.getReg();
      };
      bool IsAlone =
          isVirtual(MO) && !MO.getSubReg() && count_if(MI.operands(), IsSame) == Mentions;
      return IsAlone ? findOperand(I, MO.getReg(), /*IsDef=*/false) : nullptr;
    };
    const Operand *Tied = InputOf(Inputs.first, 2);
    const Operand *Other = InputOf(Inputs.second, 1);
    if (!Tied || !Other || !Try.canCommute(MI, Inputs))
      return;
    // An operand in memory must stay possible with the inputs exchanged.
    for (const Operand &Op : I.Operands) {
      const Operand &InMemory = &Op == Other ? *Tied : Op;
      if (Op.Needs == Constraint::Any &&
          (F.Values[InMemory.Value].Class != F.Values[Op.Value].Class ||
           !Try.canFold(MI, InMemory.Virtual, Inputs)))
        return;
    }
    I.Commutable = Inputs;
    I.CommutableOperands = {Tied - I.Operands.begin(), Other - I.Operands.begin()};
  }

  /// The calls that return twice. If no callee is known to be the one, each call counts.
  void markSecondReturns() {
    if (!T.MF.exposesReturnsTwice())
      return;
    auto Returns = [](const MachineOperand &MO) {
      const auto *Callee = MO.isGlobal() ? dyn_cast<llvm::Function>(MO.getGlobal()) : nullptr;
      return Callee && Callee->hasFnAttribute(Attribute::ReturnsTwice);
    };
    auto IsKnown = [&](const Instruction &I) {
      return I.MI->isCall() && any_of(I.MI->operands(), Returns);
    };
    bool AreKnown = any_of(F.Instructions, IsKnown);
    for (Instruction &I : F.Instructions) {
      I.ReturnsTwice = AreKnown ? IsKnown(I) : I.MI->isCall() && !I.IsTerminator;
      if (I.ReturnsTwice && I.IsTerminator)
        T.fail("regcolor cannot handle a call that returns twice and may throw");
    }
  }
};

} // namespace regcolor
