#include "wide/mark_supply.h"

namespace heddle::wide {

void MarkSupply::beginAttempt() {
  for (Tags& tags : tags_) tags.all.clear();
  tagged_.clear();
  spareBits_.clear();
  (everyByte_ = arena_.make<PageBits>())->set(0, kPage);
}

void MarkSupply::beginBlock(Tag start) {
  block_ = start;
  for (PageState::Marks* marks : tagged_) {
    if (marks->bits != everyByte_ && marks->bits->words.back() == ~Bits{0} && marks->bits->isFull())
      spareBits_.push_back(std::exchange(marks->bits, everyByte_));
  }
  tagged_.clear();
  for (Tags& tags : tags_) tags.used = 0;
}

PageBits* MarkSupply::takeBits() {
  if (spareBits_.empty()) return arena_.make<PageBits>();
  auto* bits = new (spareBits_.back()) PageBits();
  spareBits_.pop_back();
  return bits;
}

void MarkSupply::giveTags(PageState::Marks& marks, unsigned shift) {
  Tags& supply = tags_[shift];
  if (supply.used == supply.all.size())
    supply.all.push_back(arena_.make<Tag>((kPage >> shift) + std::size_t{2} * Track::kMargin) + Track::kMargin);
  Tag* tags = supply.all[supply.used++];
  if (std::exchange(marks.block, block_) != block_) {
    tagged_.push_back(&marks);
  } else {
    for (std::size_t unit = 0; unit < kPage >> shift; ++unit) tags[unit] = marks.tags[unit >> (marks.shift - shift)];
  }
  marks.tags = tags;
  marks.shift = shift;
}

void MarkSupply::forEachTrack(const std::function<void(std::span<Tag>)>& visit) {
  for (unsigned shift = 0; shift < tags_.size(); ++shift) {
    for (Tag* tags : std::span(tags_[shift].all).first(tags_[shift].used)) visit({tags, kPage >> shift});
  }
}

void MarkSupply::forgetTimes() {
  for (unsigned shift = 0; shift < tags_.size(); ++shift) {
    for (Tag* tags : tags_[shift].all) std::fill_n(tags, kPage >> shift, 0);
  }
}

}  // namespace heddle::wide
