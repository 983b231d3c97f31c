// How to choose schedules.
#pragma once
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

namespace heddle {

enum class Strategy : std::uint8_t { Random, Pct, Exhaustive };

enum class Warps : std::uint8_t { Independent, Lockstep };

// With Usual, sampling uses both, and all else is sequentially consistent.
enum class MemoryModel : std::uint8_t { Usual, Sc, Weak };

// New fields go at the end, so that designated initialisers keep compiling.
struct Search {
  std::uint64_t schedules = 0;  // 0 means 200, or 100000 for an exhaustive search
  Strategy strategy = Strategy::Random;
  std::uint64_t seed = 0;
  Warps warps = Warps::Independent;
  bool failFast = false;
  std::optional<std::uint32_t> preemptions = std::nullopt;  // a bound for an exhaustive search
  std::uint32_t depth = 3;                                  // for PCT
  std::uint32_t multiprocessors = 0;                        // 0 means the default
  std::uint64_t maxSteps = 0;                               // 0 means the default
  MemoryModel memoryModel = MemoryModel::Usual;
  std::uint32_t devices = 1;
  std::string gpu = {};  // such as "t4"; empty means that of --gpu
  bool leaks = false;    // what the body allocates and does not free is a finding
  // Inputs to search too, such as "n=1..5000" or "block=64,128". The body asks heddle::varied for their values.
  std::vector<std::string> vary = {};
  bool deterministic = false;  // it is an error if the schedule changes a result
};

// Whether a warp runs as one. Wide leaves small launches to the scalar engine.
enum class Engine : std::uint8_t { Scalar, Wide, AlwaysWide };

// One schedule. The default is the fast one.
struct Schedule {
  std::optional<std::uint64_t> seed = std::nullopt;
  Warps warps = Warps::Independent;
  std::string replay = {};  // a token from a finding; it overrides the other fields
  MemoryModel memoryModel = MemoryModel::Usual;
  std::uint32_t devices = 1;
  Engine engine = Engine::Scalar;
  std::string gpu = {};
  bool leaks = false;
};

std::ostream& operator<<(std::ostream& out, const Schedule& schedule);

}  // namespace heddle
