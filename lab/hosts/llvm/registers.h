// The registers of one function, as regcolor's model has them.
//
// LLVM has a register for each width: al, ax, eax and rax. We call those one *family*, and give
// each value a whole family. A value's own width matters only in the code that moves it, and where
// a call preserves just the low part of a family, as it does with AArch64's v8. Only then does the
// model get a register for each of those widths.

#pragma once

#include "support.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/RegisterClassInfo.h"

#include <bitset>

namespace regcolor {

constexpr unsigned MaxFamilies = 128;
using Family = unsigned;
using Families = std::bitset<MaxFamilies>;

inline SmallVector<Family, 4> list(const Families &Set) {
  SmallVector<Family, 4> Found;
  for (Family F = 0, Left = Set.count(); Left > 0; ++F)
    if (Set[F]) {
      Found.push_back(F);
      --Left;
    }
  return Found;
}

/// A physical register, and a class with which LLVM's hooks can store and load it.
struct Member {
  MCRegister Reg;
  Class RC = nullptr;
};

/// How the values of one of LLVM's classes sit in the families of their bank.
struct Width {
  Class RC;
  unsigned Kind = 0;
  /// The families that have a register of this width, and that register in each.
  Families Home;
  SmallVector<Member, 0> Members;
};

/// The widths of a bank that every call treats alike. They share the model's registers.
struct Kind {
  unsigned Bank;
  /// The number of the model's first register of this kind.
  unsigned First;
  /// The widest of its widths.
  Class Widest;
  /// Whether the kind before it is the low part of this one.
  bool HasLowPart;
};

/// Whether a class is outside the model: one of tuples, scalable vectors or tiles.
inline bool isLeftToLLVM(const TargetRegisterInfo &TRI, const TargetRegisterClass &RC) {
  auto Types = make_range(TRI.legalclasstypes_begin(RC), TRI.legalclasstypes_end(RC));
  return all_of(Types, [](MVT Type) {
    return Type == MVT::Untyped || Type == MVT::i64x8 || Type == MVT::x86amx || Type.isScalableVT();
  });
}

class Registers {
public:
  explicit Registers(const Target &T) : T(T), FamilyOfUnit(T.TRI.getNumRegUnits()) {
    Orders.runOnMachineFunction(T.MF);
    SmallVector<Class> Classes = survey();
    findBanks(Classes);
    addPreservedParts(Classes);
    for (Class RC : Classes)
      Widths.insert({RC, widthOf(RC)});
    for (unsigned Bank = 0; Bank < Banks.size(); ++Bank)
      findKinds(Bank);
  }

  /// The width of a virtual register. Its class may be narrower, to suit some of its operands.
  const Width &width(Register Virtual) const { return width(ClassOfVirtual.lookup(Virtual)); }
  const Width &width(Class RC) const { return Widths.find(RC)->second; }

  /// The families that a physical register overlaps. A tuple overlaps several.
  Families families(MCRegister Reg) const {
    Families Found;
    for (MCRegUnit Unit : T.TRI.regunits(Reg))
      if (std::optional<Family> F = FamilyOfUnit[static_cast<unsigned>(Unit)])
        Found.set(*F);
    return Found;
  }

  /// The families in which a value of width `W` is in the class `RC`.
  Families allowed(const Width &W, Class RC) const {
    Families Found;
    for (Family F : Banks[Kinds[W.Kind].Bank])
      Found[F] = W.Home[F] && RC->contains(W.Members[F].Reg);
    return Found;
  }

  /// The families whose register of this kind a call with `Mask` destroys.
  Families clobbered(const uint32_t *Mask, unsigned Kind) const {
    return clobbered(Mask, width(Kinds[Kind].Widest));
  }

  unsigned narrowestKind(Family F) const {
    return find_if(Kinds, [&](const Kind &K) { return K.Bank == BankOfFamily[F]; }) - Kinds.begin();
  }

  /// The number that the model gives to a family's register of this kind, and the way back.
  unsigned number(unsigned Kind, Family F) const {
    ArrayRef<Family> Bank = Banks[Kinds[Kind].Bank];
    return Kinds[Kind].First + (find(Bank, F) - Bank.begin());
  }
  Family family(unsigned Number) const { return FamilyOfNumber[Number]; }

  /// The widest allocatable class that has a part of the physical `Reg` in the family `F`.
  Width widthOfPhysical(MCRegister Reg, Family F) const {
    Class Best = nullptr;
    for (Class RC : T.TRI.regclasses()) {
      auto IsPart = [&](MCRegister Part) { return families(Part)[F] && RC->contains(Part); };
      if (RC->isAllocatable() && !isLeftToLLVM(T.TRI, *RC) &&
          any_of(T.TRI.subregs_inclusive(Reg), IsPart) &&
          (!Best || T.TRI.getSpillSize(*RC) > T.TRI.getSpillSize(*Best)))
        Best = RC;
    }
    if (!Best)
      T.fail(Twine("no class can move ") + T.TRI.getName(Reg));
    return widthOf(Best);
  }

  ArrayRef<Kind> kinds() const { return Kinds; }
  ArrayRef<Family> bank(unsigned Bank) const { return Banks[Bank]; }
  ArrayRef<MCPhysReg> order(Class RC) const { return Orders.getOrder(RC); }

private:
  const Target &T;
  RegisterClassInfo Orders;
  DenseMap<Register, Class> ClassOfVirtual;
  SetVector<const uint32_t *> Masks;
  SmallVector<std::optional<Family>, 0> FamilyOfUnit;
  IntEqClasses BankOfFamily;
  /// Each bank's families, in order of preference.
  SmallVector<SmallVector<Family, 0>> Banks;
  MapVector<Class, Width> Widths;
  SmallVector<Kind> Kinds;
  SmallVector<Family, 0> FamilyOfNumber;
  unsigned FamilyCount = 0;

  /// Finds the calls' masks, and returns the classes in use, those with the most registers first.
  SmallVector<Class> survey() {
    SetVector<Class> Used;
    for (const MachineBasicBlock &MBB : T.MF) {
      if (const uint32_t *Mask = T.TRI.getCustomEHPadPreservedMask(T.MF); Mask && MBB.isEHPad())
        Masks.insert(Mask);
      for (const MachineInstr &MI : instructionsWithoutDebug(MBB.begin(), MBB.end()))
        for (const MachineOperand &MO : MI.operands()) {
          if (MO.isRegMask())
            Masks.insert(MO.getRegMask());
          if (!isVirtual(MO) || ClassOfVirtual.contains(MO.getReg()))
            continue;
          Class RC = T.TRI.getLargestLegalSuperClass(T.MRI.getRegClass(MO.getReg()), T.MF);
          ClassOfVirtual[MO.getReg()] = RC;
          Used.insert(RC);
        }
    }
    SmallVector<Class> Classes(Used.getArrayRef());
    sort(Classes, [&](Class A, Class B) {
      return std::pair(order(B).size(), A->getID()) < std::pair(order(A).size(), B->getID());
    });
    return Classes;
  }

  /// Registers that share a unit are a family, and families that share a class are a bank.
  void findBanks(ArrayRef<Class> Classes) {
    for (Class RC : Classes) {
      SmallVector<Family> Seen;
      for (MCRegister Reg : order(RC)) {
        SmallVector<Family, 4> Known = list(families(Reg));
        Family F = Known.empty() ? FamilyCount++ : Known.front();
        if (Known.size() > 1 || is_contained(Seen, F) || F >= MaxFamilies)
          T.fail(Twine("the registers of class ") + T.TRI.getRegClassName(RC) +
                 " overlap in a way that regcolor cannot describe");
        for (MCRegUnit Unit : T.TRI.regunits(Reg))
          FamilyOfUnit[static_cast<unsigned>(Unit)] = F;
        Seen.push_back(F);
        BankOfFamily.grow(FamilyCount);
        BankOfFamily.join(F, Seen.front());
      }
      if (Seen.empty())
        T.fail(Twine("every register of class ") + T.TRI.getRegClassName(RC) + " is reserved");
    }
    BankOfFamily.compress();
    Banks.resize(BankOfFamily.getNumClasses());
    for (Family F = 0; F < FamilyCount; ++F)
      Banks[BankOfFamily[F]].push_back(F);
  }

  /// Where only a part of a register in use is callee-saved, the model needs that part's width too.
  void addPreservedParts(SmallVector<Class> &Classes) const {
    if (Masks.empty())
      return;
    for (const MCPhysReg *Saved = T.MRI.getCalleeSavedRegs(); *Saved; ++Saved) {
      auto IsWider = [&](Class RC) {
        return any_of(T.TRI.superregs(*Saved), [&](MCRegister Reg) { return RC->contains(Reg); });
      };
      Class Own = any_of(Classes, IsWider) ? T.TRI.getMinimalPhysRegClass(*Saved) : nullptr;
      if (Own && families(*Saved).any() && !is_contained(Classes, Own))
        Classes.push_back(Own);
    }
  }

  /// A value may rest anywhere in its bank. Outside `RC`, a class of the same size has its
  /// register.
  Width widthOf(Class RC) const {
    Width W{RC, 0, {}, SmallVector<Member, 0>(FamilyCount)};
    auto Add = [&](Class Alike) {
      for (MCRegister Reg : order(Alike))
        for (Family F : list(families(Reg) & ~W.Home)) {
          W.Members[F] = {Reg, Alike};
          W.Home.set(F);
        }
    };
    Add(RC);
    if (W.Home.none())
      return W;
    size_t BankSize = Banks[BankOfFamily[list(W.Home).front()]].size();
    for (Class Other : T.TRI.regclasses())
      if (W.Home.count() < BankSize && Other->isAllocatable() &&
          T.TRI.getSpillSize(*Other) == T.TRI.getSpillSize(*RC) &&
          any_of(*RC, [&](MCRegister Reg) { return Other->contains(Reg); }))
        Add(Other);
    return W;
  }

  Families clobbered(const uint32_t *Mask, const Width &W) const {
    Families Found;
    for (Family F : Banks[BankOfFamily[list(W.Home).front()]])
      Found[F] = !W.Home[F] || MachineOperand::clobbersPhysReg(Mask, W.Members[F].Reg);
    return Found;
  }

  /// From the narrowest width up, a new kind begins wherever some call destroys more.
  void findKinds(unsigned Bank) {
    SmallVector<Width *> Own;
    for (auto &[RC, W] : Widths)
      if (BankOfFamily[list(W.Home).front()] == Bank)
        Own.push_back(&W);
    sort(Own, [&](const Width *A, const Width *B) {
      return std::pair(T.TRI.getSpillSize(*A->RC), A->RC->getID()) <
             std::pair(T.TRI.getSpillSize(*B->RC), B->RC->getID());
    });
    const Width *Previous = nullptr;
    for (Width *W : Own) {
      auto Differs = [&](const uint32_t *Mask) {
        return ((clobbered(Mask, *W) ^ clobbered(Mask, *Previous)) & W->Home & Previous->Home)
            .any();
      };
      if (!Previous || any_of(Masks, Differs)) {
        Kinds.push_back({Bank, unsigned(FamilyOfNumber.size()), W->RC, Previous != nullptr});
        append_range(FamilyOfNumber, Banks[Bank]);
      }
      Kinds.back().Widest = W->RC;
      W->Kind = Kinds.size() - 1;
      Previous = W;
    }
  }
};

} // namespace regcolor
