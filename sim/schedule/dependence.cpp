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

void Dependence::startLaunch() {
  actors_.clear();
  words_.clear();
  open_ = nullptr;
}

Dependence::Actor& Dependence::actorFor(const ThreadId& id) {
  return actors_.try_emplace(std::uint64_t{id.block} << 10 | id.rank, Actor{.key = actors_.size()}).first->second;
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
