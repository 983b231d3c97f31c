// The host's threads: what each follows, and the baton that lets one of them run.
//
// A thread holds the baton from one turn to the next, also while it runs the program's own code. If it blocks there in
// a way that heddle does not see, or stays for seconds, a waiting thread takes the baton, and it is then away.
#pragma once
#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>

#include "agents/streams.h"
#include "schedule/agent_scheduler.h"

namespace heddle {

// Set while a thread is in a library's own workings, which are left to the system's scheduler.
inline thread_local bool hostThreadIsUnseen = false;

// The words that a thread has read again and again, with nothing else done in between.
struct Polls {
  struct Word {
    Address address;
    std::uint32_t size;
    std::uint64_t value;
    std::uint32_t repeats;
  };

  // Returns how often it has now found the same value there again.
  std::uint32_t note(Address address, std::uint32_t size);
  // How often it will have, if it reads the word now.
  std::uint32_t repeatsAt(Address address) const;
  // It is about to read the word again. If its loop does nothing else, the rest of the last pass counts too.
  void watch(Address address, bool wholePass);
  bool anyChanged() const;

  std::vector<Word> words;    // by when they were last read; the memory of any may be gone
  std::vector<Word> watched;  // while it polls
  bool onDevice = false;      // it waits for a word that the device shares, or for a query
  bool certain = false;       // until a word changes, it can do nothing else
};

struct HostAgent {
  enum class State : std::uint8_t {
    Ready,
    Polling,   // it runs if what it read changes, or nothing else can
    Blocked,   // on `object`, or until `deadline`
    Awaiting,  // the device's work
    Away,
    Exited,
  };

  ThreadId id() const { return hostId(number); }

  std::uint32_t number = 0;
  pthread_t handle{};
  pid_t task = 0;
  bool inside = true;  // heddle's code
  std::uint64_t entries = 0;
  const void* frame = nullptr;  // of the call by which it came in
  std::condition_variable turn;

  State state = State::Ready;
  std::optional<Footprint> intent;
  std::uint64_t lastTurn = 0;
  const char* waitsFor = "";
  HostStack waitsAt;
  Address object = 0;
  std::optional<std::uint64_t> deadline;  // in simulated nanoseconds
  bool mayWakeFromOutside = false;        // by another process, or a signal
  bool woken = false;
  std::vector<Streams::Needed> needed;  // newest first
  bool patient = false;                 // otherwise it waits only while the device gets somewhere
  Polls polls;

  // Its accesses are ordered as a stream's operations are: `key` is its entry in their clocks, and counts its epochs.
  Knowledge known;
  Knowledge fenced;  // as of its last releasing fence
  Knowledge seen;    // through relaxed reads, for its next fence to acquire
  std::uint32_t key = 0;
  std::uint32_t epoch = 0;
  bool epochIsOver = true;                                 // others may know of it
  std::map<Address, std::shared_ptr<Operation>> accesses;  // in this epoch, by the place in its code
  Queued* function = nullptr;                              // if it is there to run one for a stream
  bool usesDevice = false;
  std::shared_ptr<const Operation> overtakenBy;  // the last that was settled although it did not follow it
};

class HostThreads {
 public:
  HostThreads(Streams& streams, const Operations& operations) : streams_(streams), operations_(operations) {}
  HostThreads(const HostThreads&) = delete;
  HostThreads& operator=(const HostThreads&) = delete;
  ~HostThreads();

  HostAgent& current() const { return *holder_; }
  std::list<HostAgent>& all() { return threads_; }
  HostAgent* find(pthread_t handle);
  // A thread that is about to start, and follows this.
  HostAgent& add(const Knowledge& known);
  void remove(HostAgent& thread);
  void expectFunction(int change);
  // Threads get the same numbers in every run.
  void renumber();
  // In a forked child, which has only the thread that forked.
  void forked();

  // Returns when the caller has the baton again: because it was given it, or has taken it.
  void handTo(HostAgent& next);
  // For a thread that has ended.
  void leaveTo(HostAgent* next);
  // Keeps the baton, and waits in real time.
  void doze(std::chrono::steady_clock::time_point until);
  // Whether the baton has ever had to be taken while several threads used the device.
  bool takeWasUnruly() { return std::exchange(unruly_, false); }

  // For the current thread. What it follows, for others to follow too.
  const Knowledge& release();
  std::pair<std::uint32_t, std::uint32_t> freshEpoch();
  void releaseTo(Address object);
  void acquireFrom(Address object);
  // An atomic or volatile access, or a fence, with these HostFlags.
  void synchronise(Address object, unsigned flags);
  // It may have been woken by any other, in a way that heddle does not see.
  void absorbAll(HostAgent& thread);
  // A thread has ended, and what it knew is still there for `absorbAll`.
  void announce(const Knowledge& known) { announced_.join(known); }

  // Whether all that the threads do from now on follows the operation.
  bool allFollow(const Operation& operation);
  void forgetTimes();

 private:
  friend class Baton;

  void enter(HostAgent* self, const void* frame);
  void leave();
  void awaitBaton(HostAgent& me);
  bool isHolderLost();
  void publishCompany() const;
  bool hasNoUseForClocks() const { return operations_.allSettled() && streams_.waiting() == 0; }

  Streams& streams_;
  const Operations& operations_;
  std::mutex mutex_;  // held by whichever thread is in heddle's code and not waiting
  std::list<HostAgent> threads_;
  HostAgent* holder_ = nullptr;
  std::uint32_t numbers_ = 0;
  int functions_ = 0;
  std::unordered_map<Address, Knowledge> objects_;
  Knowledge announced_;
  struct Watch {
    std::chrono::steady_clock::time_point at;
    const HostAgent* holder = nullptr;
    std::uint64_t entries = 0;
    unsigned looks = 0;   // since it last came in
    unsigned asleep = 0;  // of those, in a row
  } watch_;
  bool unruly_ = false;
};

// A thread's stay in heddle's code. It begins when the thread has the baton. Stays may nest.
class Baton {
 public:
  // `self` is given by a new thread, for which `HostThreads::add` has made it.
  explicit Baton(HostThreads& threads, const void* frame = nullptr, HostAgent* self = nullptr);
  Baton(const Baton&) = delete;
  Baton& operator=(const Baton&) = delete;
  ~Baton();

  static bool isHeld();

 private:
  HostThreads& threads_;
};

}  // namespace heddle
