#include "units/bulk_copies.h"

#include "exec/bulk_sites.h"

namespace heddle {

void BulkCopies::check(Flight& flight, Time readTime, Time writeTime) {
  BulkCopy& copy = flight.copy;
  const bool reduces = copy.form.op != AtomicOp::Store;
  const Site& source = siteOfSide(sites_, copy, false);
  const Site& target = siteOfSide(sites_, copy, true);
  LoadStoreUnit& unit = launch_.loadStore();
  for (BulkCopy::Piece& piece : copy.pieces) {
    Access read{
        .site = &source, .thread = &Launch::running(), .pointer = piece.from, .size = piece.valid, .time = readTime};
    if (piece.valid != 0 && !unit.admit(read)) piece.valid = 0;
    const BulkCopy::Bytes bytes = copy.bytesOf(read.bytes, piece.valid);
    Access write{.site = &target, .thread = read.thread, .pointer = piece.to, .size = piece.size, .time = writeTime};
    if (!reduces) std::tie(write.operands, write.written) = std::tuple(bytes.data(), read.read);
    if (reduces && read.read.origin != 0)
      launch_.tell(&Listener::unsetDecides, target, read.read.origin, Decision::Atomic);
    if (!unit.admit(write)) piece.size = 0;
    piece.from = addressOf(read.bytes);
    piece.to = addressOf(write.bytes);
  }
}

bool BulkCopies::issueInGroup(Flight& flight) {
  constexpr std::size_t kMostStores = 64;
  const Thread& thread = *flight.issuer;
  BulkCopy& copy = flight.copy;
  Groups& groups = groups_[&thread];
  std::deque<Store>& stores = stores_[&thread - thread.lane()];
  auto store = std::ranges::find_if(
      stores, [&](const Store& other) { return other.checked.site == copy.site && other.asIssued == copy.pieces; });
  const bool isTwin = store != stores.end() && (store->lanes & thread.laneBit()) == 0 &&
                      !ordering_.comesAfter(stampAt(store->readTime), thread);
  if (isTwin) {
    store->lanes |= thread.laneBit();
    copy = store->checked;
  } else {
    Channels& channels = ordering_.channels();
    const Time readTime = channels.next(groups.reads);
    const Time writeTime = channels.next(groups.writes);
    std::vector<BulkCopy::Piece> asIssued = copy.pieces;
    check(flight, readTime, writeTime);
    if (stores.size() == kMostStores) stores.pop_back();
    stores.push_front({std::move(asIssued),
                       copy,
                       readTime,
                       {channels.completionOf(readTime), channels.completionOf(writeTime)},
                       thread.laneBit()});
    store = stores.begin();
  }
  groups.issued.reads.join(store->done.reads);
  groups.issued.writes.join(store->done.writes);
  if (copy.form.op != AtomicOp::Store) stores.pop_front();
  return isTwin;
}

void BulkCopies::issue(const BulkCopy& copy) {
  Thread& thread = Launch::running();
  Flight flight{copy, {copy.site}, &thread};
  bool mayLag = launch_.scheduled();
  if (copy.form.toBarrier) {
    const Site& site =
        sites_.derived(*copy.site, Action::Atomic, 8, kAsynchronous | kResultUnused | kContinues, nameOf(copy));
    std::uint32_t bytes = 0;
    for (const BulkCopy::Piece& piece : copy.pieces) bytes += piece.size;
    const Address address = launch_.loadStore().addressFor(copy.barrier);
    if (isShared(address)) flight.transaction = units_.get<Mbarriers>().begin(site, address, bytes);
    Access update{
        .site = &site, .thread = &thread, .pointer = copy.barrier, .size = 8, .time = flight.transaction.time};
    if (!launch_.loadStore().admit(update) || !isShared(address)) return;
    check(flight, update.time, update.time);
  } else if (issueInGroup(flight)) {
    mayLag = false;  // nothing has checked that it is waited for
  }
  launch_.tell(&Listener::beyondScheduling, "a bulk copy may land at any time until it is waited for");
  late_.push_back(std::move(flight));
  if (!mayLag || launch_.chooser().choose(Choice::Landing, 2) == 0) landThrough(late_.size());
}

void BulkCopies::land(const Flight& flight) {
  const BulkCopy& copy = flight.copy;
  for (const BulkCopy::Piece& piece : copy.pieces) {
    if (piece.size != 0) copy.land(pointerTo(piece.to), copy.bytesOf(pointerTo(piece.from), piece.valid), piece.size);
  }
  if (flight.transaction.barrier != 0) units_.get<Mbarriers>().complete(flight.transaction);
}

void BulkCopies::landThrough(std::size_t count) {
  for (; count != 0; --count, late_.pop_front()) land(late_.front());
}

void BulkCopies::hurry(Address barrier) {
  const auto first = std::ranges::find(late_, barrier, [](const Flight& flight) { return flight.transaction.barrier; });
  if (first != late_.end()) landThrough(first - late_.begin() + 1);
}

void BulkCopies::commit() {
  // A wait's operand leaves far fewer.
  constexpr std::size_t kMostGroups = 256;
  Groups& groups = groups_[&Launch::running()];
  groups.committed.push_back(groups.issued);
  if (groups.committed.size() > kMostGroups) groups.committed.pop_front();
}

void BulkCopies::wait(std::uint32_t groupsLeft, bool onlyReads) {
  const Thread& thread = Launch::running();
  const auto entry = groups_.find(&thread);
  if (entry == groups_.end() || entry->second.committed.size() <= groupsLeft) return;
  const Done& done = entry->second.committed.rbegin()[groupsLeft];
  launch_.tellOfAccess(&Listener::groupsAwaited, thread);
  const auto last = std::ranges::find(late_.rbegin(), late_.rend(), &thread, &Flight::issuer);
  landThrough(late_.rend() - last);
  ordering_.learn(thread, done.reads);
  if (!onlyReads) ordering_.learn(thread, done.writes);
}

void BulkCopies::blockEnding(Block& block) {
  idling();
  groups_.erase(groups_.lower_bound(&block.threads.front()), groups_.upper_bound(&block.threads.back()));
  stores_.erase(stores_.lower_bound(&block.threads.front()), stores_.upper_bound(&block.threads.back()));
}

constexpr UnitKind BulkCopies::kKind{"copy engine", attachIfNeeded<BulkCopies>};
constexpr const UnitKind& kBulkCopies = BulkCopies::kKind;
HEDDLE_REGISTER_IN(unitKinds, kBulkCopies);

}  // namespace heddle
