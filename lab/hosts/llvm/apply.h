// Writing an allocation into the function: its edits, and physical registers for virtual ones.

#pragma once

#include "connection.h"
#include "function.h"

namespace regcolor {

class Applier {
public:
  Applier(const Target &T, const Registers &Regs, const Edges &Flow, Function &F, const Answer &A)
      : T(T), Regs(Regs), Flow(Flow), F(F), A(A) {}

  /// Edits come first, since a recomputation copies a definition that still has its virtual
  /// register.
  void apply() {
    createSlots();
    insertEdits();
    ArrayRef<Location> Locations = A.Operands;
    for (auto [Number, I] : enumerate(F.Instructions)) {
      if (A.Commuted.contains(Number))
        commute(I);
      rewrite(I, Locations.take_front(I.Operands.size()));
      Locations = Locations.drop_front(I.Operands.size());
    }
  }

  int frameIndex(Location Slot) const { return FrameIndices.lookup(Slot.slot()); }

  /// The physical register that a value has in the model's register `In`.
  Member member(unsigned Value, Location In) const {
    Family Own = Regs.family(In.reg());
    Member Found = withWidth(Value, [&](const Width &W) { return W.Members[Own]; });
    if (!Found.Reg)
      T.fail("a value passes through a register that lacks its width");
    return Found;
  }

private:
  const Target &T;
  const Registers &Regs;
  const Edges &Flow;
  Function &F;
  const Answer &A;
  DenseMap<unsigned, int> FrameIndices;

  template <typename Use>
  std::invoke_result_t<Use, const Width &> withWidth(unsigned Number, Use Read) const {
    const Value &V = F.Values[Number];
    return V.Pin ? Read(Regs.widthOfPhysical(V.Reg, *V.Pin)) : Read(Regs.width(V.Reg));
  }

  Class classOf(unsigned Value) const {
    return withWidth(Value, [](const Width &W) { return W.RC; });
  }

  /// Each slot gets the size and the alignment of the widest value that is ever in it.
  void createSlots() {
    MapVector<unsigned, std::pair<unsigned, Align>> Needs;
    auto Note = [&](Location At, unsigned Value) {
      if (!At.isSlot())
        return;
      auto &[Size, Alignment] = Needs[At.slot()];
      Size = std::max(Size, T.TRI.getSpillSize(*classOf(Value)));
      Alignment = std::max(Alignment, T.TRI.getSpillAlign(*classOf(Value)));
    };
    for (const Edit &E : A.Edits) {
      Note(E.From, E.Value);
      Note(E.To, E.Value);
    }
    auto Next = A.Operands.begin();
    for (const Instruction &I : F.Instructions)
      for (const Operand &Op : I.Operands)
        Note(*Next++, Op.Value);

    Align Stack = T.MF.getSubtarget().getFrameLowering()->getStackAlign();
    for (auto [Slot, Need] : Needs) {
      // Realigning takes a frame pointer, and it is too late to reserve one.
      Align Alignment = T.TRI.canRealignStack(T.MF) ? Need.second : std::min(Need.second, Stack);
      FrameIndices[Slot] = T.MFI.CreateSpillStackObject(Need.first, Alignment);
    }
  }

  /// An edge's edits are inserted last, so that they end up outside those of the instructions.
  void insertEdits() {
    for (bool OnEdges : {false, true}) {
      const Edit *Previous = nullptr;
      std::pair<MachineBasicBlock *, Position> Place;
      for (const Edit &E : A.Edits) {
        if ((E.At == Point::Edge) != OnEdges)
          continue;
        if (!Previous || Previous->At != E.At || Previous->Index != E.Index)
          Place = placeOf(E);
        insert(E, *Place.first, Place.second);
        Previous = &E;
      }
    }
  }

  std::pair<MachineBasicBlock *, Position> placeOf(const Edit &E) {
    if (E.At != Point::Edge) {
      MachineInstr *MI = F.Instructions[E.Index].MI;
      return {MI->getParent(), std::next(Position(MI), E.At == Point::After ? 1 : 0)};
    }
    auto [From, To, MayHaveEdits] = F.Edges[E.Index];
    if (hasOneEntry(*To))
      return {To, To->SkipPHIsAndLabels(To->begin())};
    if (F.Blocks[F.BlockNumbers.lookup(From)].OnlyJumps)
      return {From, From->getFirstTerminator()};
    MachineBasicBlock &New = Flow.split(*From, *To);
    return {&New, New.begin()};
  }

  /// Inserts the code of `E`, and returns its last instruction.
  MachineInstr &insert(const Edit &E, MachineBasicBlock &MBB, Position At) {
    if (!E.From.exists()) {
      const Value &V = F.Values[E.Value];
      T.recompute(MBB, At, V.Reg, *V.Constant);
      substitute(*std::prev(At), [&](const MachineOperand &) { return member(E.Value, E.To).Reg; });
      return *std::prev(At);
    }
    if (E.From.isSlot() || E.To.isSlot()) {
      Member In = member(E.Value, E.From.isSlot() ? E.To : E.From);
      int Slot = frameIndex(E.From.isSlot() ? E.From : E.To);
      // LLVM takes the width of the access from the slot's size.
      int64_t Size = T.MFI.getObjectSize(Slot);
      T.MFI.setObjectSize(Slot, T.TRI.getSpillSize(*In.RC));
      if (E.From.isSlot())
        T.load(MBB, At, In.Reg, In.RC, Slot);
      else
        T.store(MBB, At, In.Reg, In.RC, Slot);
      T.MFI.setObjectSize(Slot, Size);
    } else {
      BuildMI(MBB, At, DebugLoc(), T.TII.get(TargetOpcode::COPY), member(E.Value, E.To).Reg)
          .addReg(member(E.Value, E.From).Reg);
    }
    for (MachineOperand &MO : std::prev(At)->explicit_operands())
      if (isPhysical(MO) && Regs.families(MO.getReg()).any())
        MO.setIsRenamable();
    return *std::prev(At);
  }

  /// LLVM gives the tied result the virtual register of the input that it is now tied to.
  void commute(Instruction &I) const {
    if (!I.Commutable || !T.TII.commuteInstruction(*I.MI, /*NewMI=*/false, I.Commutable->first,
                                                   I.Commutable->second))
      T.fail("LLVM refuses to exchange two inputs that it offered to");
    I.Operands.front().Virtual = I.MI->getOperand(0).getReg();
  }

  void rewrite(Instruction &I, ArrayRef<Location> Locations) {
    for (auto [Op, At] : zip(I.Operands, Locations))
      if (At.isSlot()) {
        MachineInstr *Old = I.MI;
        I.MI = I.IsCopy ? &insert({Point::Before, 0, Op.Value, Locations[1], Locations[0]},
                                  *Old->getParent(), Old)
                        : foldSlot(T, Regs, *Old, Op.Virtual, frameIndex(At));
        if (!I.MI)
          T.fail("LLVM refuses a memory operand that it offered");
        if (!I.IsCopy && !Op.isDef() && Old->getNumExplicitDefs() > 0)
          T.MF.substituteDebugValuesForInst(*Old, *I.MI, /*MaxOperand=*/1);
        Old->eraseFromParent();
      }
    substitute(*I.MI, [&](const MachineOperand &MO) {
      // An undefined input follows a result or an input of the same name, for it may be tied.
      for (bool IsDef : {MO.isDef() || (MO.isUndef() && MO.isTied()), !MO.isDef()})
        for (auto [Op, At] : zip(I.Operands, Locations))
          if (Op.Virtual == MO.getReg() && Op.isDef() == IsDef)
            return member(Op.Value, At).Reg;
      return anyRegister(I, Locations, MO);
    });
  }

  /// A register for an undefined input. Only an early result must not share it.
  MCRegister anyRegister(const Instruction &I, ArrayRef<Location> Locations,
                         const MachineOperand &MO) const {
    Families Taken;
    for (auto [Op, At] : zip(I.Operands, Locations))
      if (Op.Does == Role::EarlyDef && !At.isSlot())
        Taken.set(Regs.family(At.reg()));
    for (MCRegister Reg : Regs.order(T.MRI.getRegClass(MO.getReg())))
      if ((Regs.families(Reg) & Taken).none())
        return Reg;
    T.fail("no register is left for an undefined input");
  }

  /// Replaces the virtual registers of `MI`, as LLVM's own rewriter does. Writing a sub-register
  /// writes the whole register too, and unless it is marked `undef`, reads it.
  void substitute(MachineInstr &MI, function_ref<MCRegister(const MachineOperand &)> Choose) const {
    SmallVector<MachineOperand, 2> Implicit;
    for (MachineOperand &MO : MI.operands()) {
      if (!isVirtual(MO))
        continue;
      MCRegister Whole = Choose(MO);
      if (MO.isDef() && MO.getSubReg()) {
        if (MO.readsReg())
          Implicit.push_back(MachineOperand::CreateReg(Whole, /*isDef=*/false, /*isImp=*/true));
        Implicit.push_back(MachineOperand::CreateReg(Whole, /*isDef=*/true, /*isImp=*/true));
      }
      MO.substPhysReg(Whole, T.TRI);
      MO.setIsRenamable();
    }
    for (const MachineOperand &MO : Implicit)
      MI.addOperand(MO);
  }
};

} // namespace regcolor
