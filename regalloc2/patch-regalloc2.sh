#!/bin/sh
# Usage: patch-regalloc2.sh FOLDER
#
# Has cargo fetch regalloc2 0.15.4, copies it to the new FOLDER, and applies hook.patch there.
set -eu

if [ $# -ne 1 ] || [ -e "$1" ]; then
    echo "usage: $0 FOLDER, where FOLDER does not exist yet" >&2
    exit 2
fi
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT

cat > "$scratch/Cargo.toml" <<'END'
[package]
name = "fetch"
edition = "2021"
[lib]
path = "lib.rs"
[workspace]
[dependencies]
regalloc2 = "=0.15.4"
END
touch "$scratch/lib.rs"
cargo vendor --quiet --respect-source-config --manifest-path "$scratch/Cargo.toml" "$scratch/vendor"
patch --strip=1 --directory="$scratch/vendor/regalloc2" < "$(dirname "$0")/hook.patch"
mv "$scratch/vendor/regalloc2" "$1"

echo "Add this to the Cargo.toml of your workspace:

[patch.crates-io]
regalloc2 = { path = \"$1\" }"
