#include "check/flags.h"

#include "abi/hooks.h"

namespace heddle {

Accessor::Accessor(const Site& site, const Operation* operation, unsigned hostFlags)
    : isHost(operation == nullptr || operation->role == Role::HostAccess),
      isCopy(!isHost && operation->kernel == nullptr && operation->role != Role::Allocates &&
             operation->role != Role::Frees),
      writes(heddle::writes(useOf(site, false, false))),
      atomic(isHost ? (hostFlags & kHostAtomic) != 0 : site.action == Action::Atomic),
      strong(atomic || (isHost ? (hostFlags & kHostVolatile) != 0 : (site.flags & (kVolatile | kWriteThrough)) != 0)),
      polls(isHost ? (hostFlags & kHostPolls) != 0 : (site.flags & kPolled) != 0),
      scope(isHost || !atomic ? Scope::System : site.scope) {}

Excuse excuseFor(const Accessor& earlier, const Accessor& later, bool laterPolls) {
  if (earlier.isHost && later.isHost) return Excuse::Always;
  const bool bothWrite = earlier.writes && later.writes;
  if (earlier.isCopy || later.isCopy) {
    const auto& [copy, other] = earlier.isCopy ? std::tie(earlier, later) : std::tie(later, earlier);
    return copy.writes && other.strong && (!other.writes || other.polls) ? Excuse::IfPolled : Excuse::None;
  }
  const Scope scope = std::min(earlier.scope, later.scope);
  if (!earlier.strong || !later.strong || scope < Scope::Device) return Excuse::None;
  if (earlier.atomic && later.atomic) return scope == Scope::System || !bothWrite ? Excuse::Always : Excuse::None;
  if (earlier.isHost || later.isHost) return earlier.atomic || later.atomic ? Excuse::Always : Excuse::IfPolled;
  return !bothWrite || laterPolls ? Excuse::IfPolled : Excuse::None;
}

}  // namespace heddle
