#include "check/writers.h"

#include <cstring>

#include "check/describe.h"
#include "check/triton.h"

namespace heddle {

class Writers::Scribe : public Listener {
 public:
  Scribe(Writers& writers, Launch& launch) : writers_(writers), kernel_(launch.spec().kernel) {
    launch.skipInlinedCheck();
  }

  unsigned interests() const override { return kAccessEvents; }

  void accessing(Access& access) override {
    if (access.owner != nullptr || access.localOrigins != nullptr || !access.stores()) return;
    Write& write = writers_.writes_[dataAddress(access.address)];
    write = {++writers_.count_,
             kernel_,
             access.site,
             std::to_array(access.thread->index),
             std::to_array(access.thread->block->index),
             access.size,
             {}};
    if (access.isAtomic() || access.operands == nullptr) {
      write.isKnown = false;
    } else {
      std::memcpy(write.bytes.data(), access.operands, access.size);
    }
  }

 private:
  Writers& writers_;
  const Kernel* kernel_;
};

void Writers::watch(Launch& launch, Ordering& /*ordering*/) { launch.listen<Scribe>(*this, launch); }

void Writers::cite(Address element, Finding& finding) const {
  const Write* last = nullptr;
  unsigned offset = 0;
  for (unsigned back = 0; inWindow(element) && back < sizeof Write::bytes; ++back) {
    const auto entry = writes_.find(dataAddress(element) - back);
    if (entry == writes_.end() || entry->second.size <= back) continue;
    if (last == nullptr || entry->second.number > last->number)
      std::tie(last, offset) = std::pair(&entry->second, back);
  }
  if (last == nullptr) return void(finding.notes.emplace_back("no thread has written that element"));
  Location& at = finding.locations.emplace_back(locate(last->site->frame, "last written"));
  at.thread = last->thread;
  at.block = last->block;
  if ((last->kernel->features & kOfTriton) != 0) putInTritonsWords(finding, 1);
  finding.kernel = last->kernel->name;
  if (last->isKnown && last->bytes.at(offset) != *bytesAt(element))
    finding.notes.emplace_back("a copy, a library or the host has changed it since");
}

}  // namespace heddle
