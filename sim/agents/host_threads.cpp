#include "agents/host_threads.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "abi/hooks.h"

namespace heddle {
namespace {

using namespace std::chrono_literals;

constexpr auto kLookEvery = 5ms;

thread_local unsigned stays = 0;

std::uint64_t hostValueAt(Address address, std::uint32_t size) {
  std::uint64_t value = 0;
  std::memcpy(&value, pointerTo(address), std::min<std::size_t>(size, sizeof value));
  return value;
}

bool isAsleep(pid_t task) {
  std::string status;
  std::getline(std::ifstream(fmt::format("/proc/self/task/{}/stat", task)), status);
  // A thread that has gone without a word has no such file.
  return status.empty() || status.substr(status.rfind(')')).starts_with(") S");
}

// Waiting is a point at which a thread could be cancelled, in the middle of heddle's code.
class Uncancellable {
 public:
  explicit Uncancellable(std::mutex& mutex) : lock(mutex, std::adopt_lock) {
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_);
  }
  Uncancellable(const Uncancellable&) = delete;
  Uncancellable& operator=(const Uncancellable&) = delete;
  ~Uncancellable() {
    lock.release();
    pthread_setcancelstate(before_, nullptr);
  }

  std::unique_lock<std::mutex> lock;

 private:
  int before_ = 0;
};

}  // namespace

std::uint32_t Polls::repeatsAt(Address address) const {
  const auto known = std::ranges::find(words, address, &Word::address);
  return known != words.end() && known->value == hostValueAt(address, known->size) ? known->repeats + 1 : 0;
}

std::uint32_t Polls::note(Address address, std::uint32_t size) {
  constexpr std::size_t kMostWords = 64;
  const std::uint32_t repeats = repeatsAt(address);
  const bool wasKnown = std::erase_if(words, [&](const Word& word) { return word.address == address; }) != 0;
  if ((wasKnown && repeats == 0) || words.size() == kMostWords) *this = {};
  words.push_back({address, size, hostValueAt(address, size), repeats});
  return repeats;
}

void Polls::watch(Address address, bool wholePass) {
  const auto known = std::ranges::find(words, address, &Word::address);
  watched.assign(known, wholePass ? words.end() : known + 1);
  certain = wholePass;
}

bool Polls::anyChanged() const {
  return std::ranges::any_of(watched,
                             [](const Word& word) { return hostValueAt(word.address, word.size) != word.value; });
}

Baton::Baton(HostThreads& threads, const void* frame, HostAgent* self) : threads_(threads) {
  if (stays++ == 0) threads.enter(self, frame);
}

Baton::~Baton() {
  if (stays == 1) threads_.leave();
  --stays;
}

bool Baton::isHeld() { return stays != 0; }

HostThreads::~HostThreads() { __heddle_host_watch.company = 0; }

void HostThreads::publishCompany() const {
  __heddle_host_watch.company = std::max<std::size_t>(threads_.size(), 1) - 1 + functions_;
}

void HostThreads::expectFunction(int change) {
  functions_ += change;
  publishCompany();
}

HostAgent* HostThreads::find(pthread_t handle) {
  const auto thread = std::ranges::find(threads_, handle, &HostAgent::handle);
  return thread != threads_.end() ? &*thread : nullptr;
}

HostAgent& HostThreads::add(const Knowledge& known) {
  HostAgent& thread = threads_.emplace_back();
  thread.number = numbers_++;
  thread.known = known;
  publishCompany();
  return thread;
}

void HostThreads::remove(HostAgent& thread) {
  threads_.remove_if([&](const HostAgent& other) { return &other == &thread; });
  publishCompany();
}

void HostThreads::renumber() {
  numbers_ = 0;
  for (HostAgent& thread : threads_) {
    thread.number = numbers_++;
    thread.polls = {};
  }
}

void HostThreads::forked() {
  // The others may have been holding the mutex, or waiting for their turn, so neither can be destroyed.
  std::construct_at(&mutex_);
  for (HostAgent& thread : threads_) std::construct_at(&thread.turn);
  threads_.remove_if([](const HostAgent& thread) { return thread.handle != pthread_self(); });
  holder_ = threads_.empty() ? nullptr : &threads_.front();
  if (holder_ != nullptr) {
    holder_->task = gettid();
    holder_->state = HostAgent::State::Ready;
  }
  publishCompany();
}

void HostThreads::enter(HostAgent* self, const void* frame) {
  mutex_.lock();
  HostAgent* me = self != nullptr                                           ? self
                  : holder_ != nullptr && holder_->handle == pthread_self() ? holder_
                                                                            : find(pthread_self());
  if (me == nullptr) (me = &add({}))->state = HostAgent::State::Away;
  if (me->task == 0) {
    me->handle = pthread_self();
    me->task = gettid();
  }
  me->inside = true;
  me->frame = frame;
  ++me->entries;
  if (me->state == HostAgent::State::Away) {
    me->state = HostAgent::State::Ready;
    absorbAll(*me);
    unruly_ = unruly_ || std::ranges::count(threads_, true, &HostAgent::usesDevice) > 1;
    if (holder_ != nullptr) holder_->turn.notify_one();
  }
  if (holder_ == nullptr) holder_ = me;
  if (holder_ != me) awaitBaton(*me);
}

void HostThreads::leave() {
  if (holder_ != nullptr && holder_->handle == pthread_self()) holder_->inside = false;
  mutex_.unlock();
}

bool HostThreads::isHolderLost() {
  constexpr unsigned kLongestStay = 2s / kLookEvery;
  const auto now = std::chrono::steady_clock::now();
  if (now < watch_.at + kLookEvery) return false;
  if (holder_->inside || watch_.holder != holder_ || watch_.entries != holder_->entries) {
    watch_ = {now, holder_, holder_->entries};
    return false;
  }
  watch_.at = now;
  watch_.asleep = isAsleep(holder_->task) ? watch_.asleep + 1 : 0;
  const auto wantsBaton = [&](const HostAgent& thread) {
    return &thread != holder_ && thread.state != HostAgent::State::Away &&
           (thread.state != HostAgent::State::Blocked || thread.deadline || thread.mayWakeFromOutside);
  };
  return (++watch_.looks > kLongestStay || watch_.asleep > 2) &&
         (functions_ != 0 || std::ranges::any_of(threads_, wantsBaton));
}

void HostThreads::awaitBaton(HostAgent& me) {
  Uncancellable waiting(mutex_);
  while (holder_ != &me) {
    // With many threads, each looks less often.
    if (me.turn.wait_for(waiting.lock, kLookEvery * (1 + threads_.size() / 4)) != std::cv_status::timeout ||
        holder_ == &me)
      continue;
    if (holder_ != nullptr && !isHolderLost()) continue;
    if (holder_ != nullptr) holder_->state = HostAgent::State::Away;
    holder_ = &me;
  }
}

void HostThreads::handTo(HostAgent& next) {
  HostAgent& me = *holder_;
  leaveTo(&next);
  awaitBaton(me);
}

void HostThreads::leaveTo(HostAgent* next) {
  holder_ = next;
  if (next != nullptr) next->turn.notify_one();
}

void HostThreads::doze(std::chrono::steady_clock::time_point until) {
  Uncancellable waiting(mutex_);
  holder_->turn.wait_until(waiting.lock, until);
}

const Knowledge& HostThreads::release() {
  holder_->epochIsOver = true;
  return holder_->known;
}

std::pair<std::uint32_t, std::uint32_t> HostThreads::freshEpoch() {
  HostAgent& me = *holder_;
  if (std::exchange(me.epochIsOver, false)) {
    me.accesses.clear();
    // A host function's accesses are all a part of its operation.
    if (me.function == nullptr) {
      if (me.key == 0) me.key = streams_.newId();
      me.known.streams.raise(me.key, ++me.epoch);
    }
  }
  return {me.key, me.epoch};
}

void HostThreads::releaseTo(Address object) {
  if (!hasNoUseForClocks()) objects_[object].join(release());
}

void HostThreads::acquireFrom(Address object) {
  if (const auto released = objects_.find(object); released != objects_.end()) holder_->known.join(released->second);
}

void HostThreads::synchronise(Address object, unsigned flags) {
  if (hasNoUseForClocks()) return;
  HostAgent& me = *holder_;
  if ((flags & kHostVolatile) != 0) flags |= kHostAcquires | kHostReleases;
  const bool isFence = (flags & (kHostReads | kHostWrites)) == 0;
  if (const auto released = objects_.find(object); released != objects_.end() && (flags & kHostReads) != 0)
    ((flags & kHostAcquires) != 0 ? me.known : me.seen).join(released->second);
  if (isFence && (flags & kHostAcquires) != 0) me.known.join(std::exchange(me.seen, {}));
  if (isFence && (flags & kHostReleases) != 0) me.fenced = release();
  if ((flags & kHostWrites) == 0) return;
  if (const Knowledge& given = (flags & kHostReleases) != 0 ? release() : me.fenced; !given.empty())
    objects_[object].join(given);
}

void HostThreads::absorbAll(HostAgent& thread) {
  thread.known.join(announced_);
  for (HostAgent& other : threads_) {
    if (&other == &thread) continue;
    thread.known.join(other.known);
    other.epochIsOver = true;
  }
}

bool HostThreads::allFollow(const Operation& operation) {
  // A thread that has nothing to do with the device, such as a logger's, must not keep all work unsettled.
  constexpr std::size_t kPatience = 256;
  const auto follows = [&](const HostAgent& thread) {
    // Whoever wakes a thread gives it its own clock.
    const bool needsWaking =
        thread.state == HostAgent::State::Blocked && !thread.deadline && !thread.mayWakeFromOutside;
    return needsWaking || thread.state == HostAgent::State::Exited || operation.precedes(thread.known.streams);
  };
  const auto mayBeLeft = [&](const HostAgent& thread) {
    return !thread.usesDevice && operations_.unsettled() > kPatience;
  };
  if (!std::ranges::all_of(threads_, [&](const HostAgent& thread) { return follows(thread) || mayBeLeft(thread); }))
    return false;
  for (HostAgent& thread : threads_) {
    if (!follows(thread)) thread.overtakenBy = std::make_shared<Operation>(operation);
  }
  return true;
}

void HostThreads::forgetTimes() {
  announced_ = {};
  if (hasNoUseForClocks() && !objects_.empty()) objects_ = {};
  for (auto& [object, known] : objects_) known.forgetTimes();
  for (HostAgent& thread : threads_) {
    for (Knowledge* known : {&thread.known, &thread.fenced, &thread.seen}) known->forgetTimes();
    thread.accesses.clear();
  }
}

}  // namespace heddle
