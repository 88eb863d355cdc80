#!/bin/sh
# Usage: rust-through-llc.sh FILE.rs
#
# Builds a Rust program whose own code regcolor has allocated. It needs LLVM 22, which reads the IR
# of rustc 1.95. The standard library stays as rustc ships it.
set -eu
name="$(basename "$1" .rs)"
libraries="$(rustc --print target-libdir)"

# With the standard library as a shared one, one object file is all that there is to link.
rustc -O -C prefer-dynamic -C codegen-units=1 --emit=llvm-ir "$1" -o "$name.ll"
regcolor llc "$name.ll" --strategy chordal-scan -o "$name.o"
cc "$name.o" "$libraries"/libstd-*.so -Wl,-rpath,"$libraries" -o "$name"
