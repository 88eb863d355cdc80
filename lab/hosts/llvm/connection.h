// Asking the regcolor process that started this compiler for an allocation.
// `llvm/src/answer.rs` writes what is read here, and describes each key.

#pragma once

#include "support.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/raw_socket_stream.h"

namespace regcolor {

/// A register by the model's number, a stack slot, or nowhere.
class Location {
public:
  Location() = default;
  explicit Location(const json::Value &Written) : Code(Written.getAsInteger().value_or(Nowhere)) {}

  bool exists() const { return Code != Nowhere; }
  bool isSlot() const { return exists() && Code < 0; }
  unsigned reg() const { return Code; }
  unsigned slot() const { return -1 - Code; }

private:
  static constexpr int64_t Nowhere = INT64_MIN;
  int64_t Code = Nowhere;
};

enum class Point : uint8_t { Before, After, Edge };

/// A move, a store, a load or, from nowhere, a recomputation.
struct Edit {
  Point At;
  /// The number of the instruction or the edge.
  unsigned Index;
  unsigned Value;
  Location From;
  Location To;
};

/// From the start of an instruction on, a watched value is in this location.
struct Sighting {
  unsigned Instruction;
  unsigned Value;
  Location In;
};

/// An allocation that regcolor has checked. Each list is in the order of the instructions.
struct Answer {
  std::vector<Location> Operands;
  std::vector<Edit> Edits;
  DenseSet<unsigned> Commuted;
  std::vector<Sighting> Sightings;
};

class Connection {
public:
  /// Sends a function as one line, and waits for the line that answers it.
  Answer ask(const Target &T, StringRef Function) {
    if (!Socket)
      connect(T);
    *Socket << Function << '\n';
    Socket->flush();
    Expected<json::Value> Reply = json::parse(readLine(T));
    if (!Reply)
      T.fail("regcolor's answer is malformed: " + toString(Reply.takeError()));
    const json::Object &Keys = *Reply->getAsObject();
    if (std::optional<StringRef> Error = Keys.getString("error"))
      giveUp(*Error);
    return decode(Keys);
  }

private:
  std::unique_ptr<raw_socket_stream> Socket;

  void connect(const Target &T) {
    const char *Path = std::getenv("REGCOLOR_SOCKET");
    if (!Path)
      T.fail("the plugin works only in a compiler that regcolor has started");
    auto Connected = raw_socket_stream::createConnectedUnix(Path);
    if (!Connected)
      T.fail("cannot reach regcolor: " + toString(Connected.takeError()));
    Socket = std::move(*Connected);
  }

  std::string readLine(const Target &T) {
    constexpr size_t Chunk = 1 << 16;
    std::string Line;
    while (Line.empty() || Line.back() != '\n') {
      size_t Old = Line.size();
      Line.resize(Old + Chunk);
      ssize_t Count = Socket->read(&Line[Old], Chunk);
      if (Count <= 0)
        T.fail("regcolor has gone away");
      Line.resize(Old + Count);
    }
    return Line;
  }

  static unsigned number(const json::Value &Written) { return Written.getAsInteger().value_or(0); }

  static Answer decode(const json::Object &Keys) {
    Answer A;
    for (const json::Value &Item : *Keys.getArray("operands"))
      A.Operands.emplace_back(Item);
    for (const json::Value &Item : *Keys.getArray("commuted"))
      A.Commuted.insert(number(Item));
    for (const json::Value &Item : *Keys.getArray("edits")) {
      const json::Array &E = *Item.getAsArray();
      A.Edits.push_back(
          {Point(number(E[0])), number(E[1]), number(E[2]), Location(E[3]), Location(E[4])});
    }
    for (const json::Value &Item : *Keys.getArray("sightings")) {
      const json::Array &S = *Item.getAsArray();
      A.Sightings.push_back({number(S[0]), number(S[1]), Location(S[2])});
    }
    return A;
  }
};

} // namespace regcolor
