#include "schedule/dependence.h"

#include <algorithm>

namespace heddle {
namespace {

bool onlyReads(const Footprint& access) { return access.effect == Effect::Reads || access.idle; }

bool commute(const Footprint& a, const Footprint& b) {
  return a.effect == Effect::Commutes && b.effect == Effect::Commutes && a.site->op == b.site->op &&
         a.site->type == b.site->type;
}

}  // namespace

bool conflict(const Footprint& a, const Footprint& b) {
  const bool overlap = a.address < b.address + b.size && b.address < a.address + a.size;
  return overlap && !(onlyReads(a) && onlyReads(b)) && !commute(a, b);
}

void Dependence::startLaunch(std::uint32_t serial, const ThreadId& work, bool followsAll) {
  if (followsAll) words_.clear();
  workOf_[serial] = work;
}

void Dependence::endLaunch(std::uint32_t serial) {
  const auto first = actors_.lower_bound({serial, 0, 0});
  const auto last = actors_.lower_bound({serial + 1, 0, 0});
  std::vector<ThreadId> threads;
  std::transform(first, last, std::back_inserter(threads), [](const auto& entry) { return entry.first; });
  actorFor(workOf_.at(serial));
  wait({workOf_.extract(serial).mapped()}, threads);
  for (const ThreadId& id : threads) actors_.erase(id);
}

void Dependence::follow(const ThreadId& waiter, const Clock& streams) {
  std::vector<ThreadId> awaited;
  for (auto next = actors_.lower_bound(workId(0, 0)); next != actors_.end() && next->first.launch == kWorkLaunch;) {
    const std::uint32_t stream = next->first.block;
    if (const ThreadId last = workId(stream, streams[stream]); actors_.contains(last)) awaited.push_back(last);
    next = actors_.lower_bound(workId(stream + 1, 0));
  }
  wait({waiter}, awaited);
}

Dependence::Actor& Dependence::actorFor(const ThreadId& id) {
  const auto [entry, isNew] = actors_.try_emplace(id);
  if (!isNew) return entry->second;
  if (const auto work = workOf_.find(id.launch); work != workOf_.end()) entry->second = actorFor(work->second);
  entry->second.key = keys_++;
  return entry->second;
}

void Dependence::beginEvent(const ThreadId& actor) {
  open_ = &actorFor(actor);
  follows_.push_back(open_->latest);
  open_->own = open_->latest = follows_.size();
}

void Dependence::access(const Footprint& access, std::vector<std::uint64_t>& races) {
  Actor& me = *open_;
  const Address first = access.address / 4;
  const Address last = (access.address + access.size - 1) / 4;
  std::vector<const Touch*> rivals;
  for (Address index = first; index <= last; ++index) {
    Word& word = words_[index];
    const bool joinsCommuters = word.commutes.empty() || commute(word.commutes.front().access, access);
    if (!joinsCommuters && access.effect == Effect::Commutes) {
      std::ranges::move(std::exchange(word.commutes, {}), std::back_inserter(word.writes));
    }
    for (const auto* touches :
         {&word.writes, onlyReads(access) ? nullptr : &word.reads, joinsCommuters ? nullptr : &word.commutes}) {
      for (std::size_t i = 0; touches != nullptr && i < touches->size(); ++i) {
        if ((*touches)[i].actor != me.key && conflict((*touches)[i].access, access)) rivals.push_back(&(*touches)[i]);
      }
    }
  }
  std::ranges::sort(rivals, std::greater{}, &Touch::event);
  for (const Touch* rival : rivals) {
    if (me.seen[rival->actor] >= rival->event) continue;
    races.push_back(rival->event - 1);
    follows_.back() = std::max(follows_.back(), rival->event);
    me.seen.join(rival->seen);
    me.seen.raise(rival->actor, rival->event);
  }

  for (Address index = first; index <= last; ++index) {
    Word& word = words_[index];
    std::vector<Touch>& own = onlyReads(access)                   ? word.reads
                              : access.effect == Effect::Commutes ? word.commutes
                                                                  : word.writes;
    const auto covered = [&](const Touch& touch) {
      return std::max(touch.access.address, index * 4) >= access.address &&
             std::min(touch.access.address + touch.access.size, index * 4 + 4) <= access.address + access.size;
    };
    if (&own == &word.writes) {
      for (auto* touches : {&word.reads, &word.writes, &word.commutes}) std::erase_if(*touches, covered);
    } else if (!own.empty() && own.back().actor == me.key && covered(own.back())) {
      own.pop_back();
    }
    own.push_back({access, me.key, me.own, me.seen});
  }
}

void Dependence::wait(const std::vector<ThreadId>& waiters, const std::vector<ThreadId>& awaited) {
  Clock all;
  std::uint32_t latest = 0;
  const Clock* previous = nullptr;
  for (const ThreadId& id : awaited) {
    const Actor& actor = actorFor(id);
    if (previous == nullptr || !previous->sharesAllWith(actor.seen)) all.join(actor.seen);
    previous = &actor.seen;
    latest = std::max(latest, actor.latest);
  }
  for (const ThreadId& id : awaited) all.raise(actorFor(id).key, actorFor(id).own);
  const bool mutual = waiters == awaited;
  for (const ThreadId& id : waiters) {
    Actor& actor = actorFor(id);
    if (mutual) {
      actor.seen = all;
    } else {
      actor.seen.join(all);
    }
    actor.latest = std::max(actor.latest, latest);
  }
}

}  // namespace heddle
