// What a run tells a search, beside its findings.
#pragma once
#include <map>

#include "abi/probes.h"
#include "heddle/report.h"

namespace heddle {

struct Reading {
  ProbeKind kind;
  Peaks peaks;
};
// By the ids of their probes.
struct Readings : std::map<std::uint64_t, Reading> {
  void note(std::uint64_t id, ProbeKind kind, std::int64_t a, std::int64_t b) {
    Reading one{kind};
    one.peaks.note(kind, a, b);
    add(id, one);
  }
  void add(std::uint64_t id, const Reading& reading) {
    if (!reading.peaks.isEmpty()) try_emplace(id, reading).first->second.peaks.add(reading.peaks);
  }
};

// What the atomic and volatile accesses of one launch have done to one word.
struct WordSummary {
  std::uint64_t word;    // a digest of where it is
  std::uint64_t launch;  // its moment
  std::uint64_t left;    // the value
  std::uint64_t given;   // a digest of which thread has been given which value
};

// One such access.
struct WordUpdate {
  std::uint64_t who;  // a digest of its launch and its thread
  std::uint64_t left;
  std::uint32_t site;  // which of the locations
  std::array<unsigned, 3> thread;
  std::array<unsigned, 3> block;
  std::uint64_t operand;
};

struct Observations {
  // Of another part of the same run.
  void add(Observations more);

  Readings readings;
  std::uint64_t results = 0;  // the sum of a digest of each that the host has been given

  std::vector<WordSummary> words;                      // in the order of their first accesses
  std::map<std::uint64_t, std::uint64_t> plainStores;  // by launch: a digest that does not depend on their order
  // Of the one word that was asked for.
  std::vector<WordUpdate> updates;
  std::vector<Finding> sites;  // each has its place, its kernel and one location
  std::uint8_t type = 0;       // a Type
};

inline void Observations::add(Observations more) {
  for (const auto& [id, reading] : more.readings) readings.add(id, reading);
  results += more.results;
  if (more.words.size() <= words.size()) return;
  more.readings = std::move(readings);
  more.results = results;
  *this = std::move(more);
}

}  // namespace heddle
