#include "search/wire.h"

#include <cstring>

#include "base/refusal.h"

namespace heddle {
namespace {

// The fields of each type that is more than plain bytes.
auto fields(SourceLine& x) { return std::tie(x.file, x.directory, x.function, x.line, x.column); }
auto fields(Location& x) {
  return std::tie(static_cast<SourceLine&>(x), x.label, x.value, x.thread, x.block, x.callers, x.inLibrary, x.accepts,
                  x.hostStack, x.isOfProgram);
}
auto fields(Timeline::Release& x) { return std::tie(x.number, x.warps); }
auto fields(Timeline::Mark& x) { return std::tie(x.warp, x.before, x.line, x.label); }
auto fields(Timeline& x) { return std::tie(x.block, x.warps, x.releases, x.marks, x.kernel); }
auto fields(StreamLane& x) { return std::tie(x.name, x.work, x.cited); }
auto fields(Remedy& x) { return std::tie(x.change, x.place, x.after); }
auto fields(FileCounts& x) { return std::tie(x.lines, x.branches); }
auto fields(Finding& x) {
  return std::tie(x.kind, x.severity, x.message, x.kernel, x.variable, x.count, x.locations, x.related, x.notes, x.help,
                  x.timeline, x.causes, x.replay, x.firstRun, x.cause, x.isPair, x.isSought, x.remedies, x.timelines,
                  x.streams, x.arguments, x.follows, x.fingerprints, x.inputs, x.programArguments, x.failsAt, x.extent);
}
auto fields(Reversal& x) {
  return std::tie(x.decision, x.taken, x.initials, x.preemptionsBefore, x.lastCanGoOn, x.last, x.past);
}
auto fields(PathResult& x) { return std::tie(x.path, x.reversals, x.gaps, x.redundant, x.concluded, x.diverged); }
auto fields(Plan& x) { return std::tie(x.machine, x.strategy, x.numbers); }
auto fields(Branch& x) { return std::tie(x.decision, x.actor, x.explored, x.past); }
auto fields(PathRequest& x) { return std::tie(x.branches, x.searching, x.bounded); }
auto fields(Request& x) {
  return std::tie(x.plan, x.path, x.record, x.storyOf, x.checks, x.counts, x.followsWriters, x.inputs);
}
auto fields(Observations& x) {
  return std::tie(static_cast<Readings::map&>(x.readings), x.results, x.words, x.plainStores, x.updates, x.sites,
                  x.type);
}
auto fields(Script& x) { return std::tie(x.switches, x.choices); }
auto fields(Deviations& x) { return std::tie(x.script, x.preemptions, x.whole); }
auto fields(Suppression& x) { return std::tie(x.file, x.line, x.text, x.used); }
auto fields(RunResult& x) {
  return std::tie(x.findings, x.notices, x.suppressions, x.refusal, x.unfinished, x.output, x.exit, x.sawStale,
                  x.interrupted, x.seconds, x.steps, x.wideSteps, x.longestStall, x.path, x.deviations, x.story,
                  x.shrunk, x.ofTests, x.unlaunched, x.counts, x.launches, x.repeated, x.observations);
}
template <class A, class B>
auto fields(std::pair<A, B>& x) {
  return std::tie(x.first, x.second);
}

template <class T>
struct Item {
  using Type = typename T::value_type;
};
template <class Key, class Value>
struct Item<std::map<Key, Value>> {
  using Type = std::pair<Key, Value>;
};

template <bool Writing>
struct Wire {
  std::conditional_t<Writing, std::string, std::string_view> bytes;

  void raw(void* data, std::size_t size) {
    if constexpr (Writing) {
      bytes.append(static_cast<const char*>(data), size);
    } else {
      if (size > bytes.size()) throw BadInput("a run's report was cut off");
      std::memcpy(data, bytes.data(), size);
      bytes.remove_prefix(size);
    }
  }

  template <class T>
  void operator()(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      raw(&value, sizeof value);
    } else if constexpr (requires { fields(value); }) {
      std::apply([&](auto&... field) { ((*this)(field), ...); }, fields(value));
    } else if constexpr (requires { value.has_value(); }) {
      bool present = value.has_value();
      (*this)(present);
      if (present) (*this)(value ? *value : value.emplace());
    } else {
      std::size_t size = value.size();
      (*this)(size);
      items(value, size);
    }
  }

  void items(std::string& text, std::size_t size) {
    text.resize(size);
    raw(text.data(), size);
  }
  template <class T>
  void items(T& container, std::size_t size) {
    if constexpr (Writing) {
      for (typename Item<T>::Type item : container) (*this)(item);
    } else {
      for (; size != 0; --size) {
        typename Item<T>::Type item{};
        (*this)(item);
        container.insert(container.end(), std::move(item));
      }
    }
  }
};

}  // namespace

template <class Message>
std::string pack(Message message) {
  Wire<true> wire;
  wire(message);
  return std::move(wire.bytes);
}

template <class Message>
Message unpack(std::string_view bytes) {
  Message message;
  Wire<false>{bytes}(message);
  return message;
}

template std::string pack(Request);
template std::string pack(RunResult);
template std::string pack(Finding);
template std::string pack(std::vector<std::string>);
template std::vector<std::string> unpack(std::string_view);
template Finding unpack(std::string_view);
template Request unpack(std::string_view);
template RunResult unpack(std::string_view);

}  // namespace heddle
