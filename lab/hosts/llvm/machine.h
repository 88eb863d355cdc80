// The model's machine for one function, in the form of regcolor's machine files.

#pragma once

#include "registers.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/JSON.h"

namespace regcolor {

/// What an instruction destroys: for each kind, the families whose register of that kind is lost.
using Clobbers = SmallVector<Families, 4>;

class Machine {
public:
  /// The first classes are the kinds, which declare the registers in the order of their numbers.
  Machine(const Target &T, const Registers &Regs) : T(T), Regs(Regs) {
    for (auto [Number, K] : enumerate(Regs.kinds())) {
      Families All;
      for (Family F : Regs.bank(K.Bank))
        All.set(F);
      classOf(Number, All, K.Widest);
    }
  }

  /// The number of the class with these families of a kind. A new one is named after `Model`.
  unsigned classOf(unsigned Kind, const Families &Set, Class Model) {
    auto *Known =
        find_if(Classes, [&](const ModelClass &C) { return C.Kind == Kind && C.Set == Set; });
    if (Known != Classes.end())
      return Known - Classes.begin();
    std::string Name = StringRef(T.TRI.getRegClassName(Model)).lower();
    while (!Names.insert(Name).second)
      Name += '_';
    Classes.push_back({Kind, Set, Name});
    return Classes.size() - 1;
  }

  /// The number of this set of clobbers.
  unsigned clobbersOf(const Clobbers &Set) {
    auto *Known = find(ClobberSets, Set);
    if (Known != ClobberSets.end())
      return Known - ClobberSets.begin();
    ClobberSets.push_back(Set);
    return ClobberSets.size() - 1;
  }

  std::string name(unsigned Kind, Family F) const {
    const Width &W = Regs.width(Regs.kinds()[Kind].Widest);
    return W.Home[F] ? StringRef(T.TRI.getName(W.Members[F].Reg)).lower()
                     : "reg" + std::to_string(Regs.number(Kind, F));
  }

  void write(json::OStream &Out) const {
    Out.attributeObject("machine", [&] {
      Out.attribute("name", "llvm-" + T.MF.getSubtarget().getTargetTriple().getArchName().str());
      Out.attributeArray("callee_saved", [&] { writeCalleeSaved(Out); });
      Out.attributeArray("class", [&] {
        for (const ModelClass &C : Classes)
          Out.object([&] { writeClass(Out, C); });
      });
      Out.attributeObject("parts", [&] { writeParts(Out); });
    });
    Out.attributeArray("clobbers", [&] {
      for (const Clobbers &Set : ClobberSets)
        Out.array([&] { writeClobbers(Out, Set); });
    });
  }

private:
  struct ModelClass {
    unsigned Kind;
    Families Set;
    std::string Name;
  };

  const Target &T;
  const Registers &Regs;
  SmallVector<ModelClass, 0> Classes;
  SmallVector<Clobbers, 0> ClobberSets;
  StringSet<> Names;

  /// What a register has beyond the narrower kind, which is all that a call may destroy of it.
  std::string highPart(unsigned Kind, Family F) const { return name(Kind, F) + "_high"; }

  void writeClass(json::OStream &Out, const ModelClass &C) const {
    const Kind &K = Regs.kinds()[C.Kind];
    Out.attribute("name", C.Name);
    Out.attribute("bank", Classes[Regs.narrowestKind(Regs.bank(K.Bank).front())].Name);
    Out.attribute("size", T.TRI.getSpillSize(*K.Widest));
    Out.attributeArray("registers", [&] {
      for (Family F : Regs.bank(K.Bank))
        if (C.Set[F])
          Out.value(name(C.Kind, F));
    });
  }

  void writeParts(json::OStream &Out) const {
    for (unsigned Kind = 0; Kind < Regs.kinds().size(); ++Kind) {
      if (!Regs.kinds()[Kind].HasLowPart)
        continue;
      for (Family F : Regs.bank(Regs.kinds()[Kind].Bank))
        Out.attributeObject(name(Kind, F), [&] {
          Out.attribute("low" + std::to_string(Kind), name(Kind - 1, F));
          Out.attribute("high" + std::to_string(Kind), highPart(Kind, F));
        });
    }
  }

  /// For each family, the widest kind that is saved whole, or else the narrowest.
  void writeCalleeSaved(json::OStream &Out) const {
    for (const MCPhysReg *Saved = T.MRI.getCalleeSavedRegs(); *Saved; ++Saved)
      for (Family F : list(Regs.families(*Saved))) {
        auto IsSavedWhole = [&](const Kind &K) {
          const Width &W = Regs.width(K.Widest);
          return K.HasLowPart && W.Home[F] && T.TRI.isSubRegisterEq(*Saved, W.Members[F].Reg);
        };
        unsigned Widest = Regs.narrowestKind(F);
        while (Widest + 1 < Regs.kinds().size() && IsSavedWhole(Regs.kinds()[Widest + 1]))
          ++Widest;
        Out.value(name(Widest, F));
      }
  }

  void writeClobbers(json::OStream &Out, const Clobbers &Set) const {
    for (auto [Kind, Lost] : enumerate(Set))
      for (Family F : list(Lost))
        Out.value(Regs.kinds()[Kind].HasLowPart ? highPart(Kind, F) : name(Kind, F));
  }
};

} // namespace regcolor
