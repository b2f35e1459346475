#include "races/order/clock.h"

#include <algorithm>
#include <atomic>
#include <bit>

namespace warpsan::races {

struct Clock::Node {
  uint64_t key;  ///< Of a branch: the bits above `bit`, which all its leaves share.
  uint64_t bit;  ///< The highest in which its leaves differ; 0 for a leaf.
};

namespace {

using Node = Clock::Node;
using Tree = std::shared_ptr<const Node>;

/// Unique in the process, and never 0.
uint64_t next_serial() {
  constexpr uint64_t kBatch = 1 << 16;
  static constinit std::atomic<uint64_t> taken = 0;
  static constinit thread_local uint64_t next = 0;
  if (next % kBatch == 0) next = taken.fetch_add(kBatch, std::memory_order_relaxed);
  return ++next;
}

struct Branch : Node {
  Branch(const Node& node, std::array<Tree, 2> both) : Node(node), children(std::move(both)) {}

  std::array<Tree, 2> children;
  uint64_t serial = next_serial();
  /// The serial of the last branch that was found to know all that this does. At a grid barrier every block joins the
  /// same old clock with the same new one, and only the first need walk them.
  mutable std::atomic<uint64_t> within = 0;

  bool is_known_within(const Branch& other) const { return within.load(std::memory_order_relaxed) == other.serial; }
};

struct BlockLeaf : Node {
  Time bound;
};

struct WarpLeaf : Node {
  LaneTimes bounds;
};

constexpr uint64_t kKeysPerBlock = 64;
constexpr uint64_t block_key(uint64_t block) { return block * kKeysPerBlock + kKeysPerBlock / 2; }
constexpr uint64_t warp_key(uint64_t block, unsigned warp) { return block * kKeysPerBlock + warp; }
constexpr bool is_block_key(uint64_t key) { return key == block_key(key / kKeysPerBlock); }
constexpr uint64_t bits_above(uint64_t key, uint64_t bit) { return key & ~(2 * bit - 1); }
constexpr unsigned side_of(uint64_t key, uint64_t bit) { return (key & bit) != 0 ? 1 : 0; }

template <class Kind>
const Kind& as(const Node& node) {
  return static_cast<const Kind&>(node);
}

/// The deepest node that could hold `key`, stopping where no branch above `low_bits` is left.
const Node* descend(const Node* node, uint64_t key, uint64_t low_bits) {
  while (node->bit > low_bits) node = as<Branch>(*node).children[side_of(key, node->bit)].get();
  return node;
}

/// Equal trees must come to be one tree, or later joins would have to walk them again and again.
Tree pick(const Tree& a, bool a_suffices, const Tree& b, bool b_suffices) {
  return a_suffices && (!b_suffices || a.get() < b.get()) ? a : b;
}

Tree join_leaves(const Tree& a, const Tree& b) {
  if (is_block_key(a->key)) {
    const Time in_a = as<BlockLeaf>(*a).bound, in_b = as<BlockLeaf>(*b).bound;
    return pick(a, in_a >= in_b, b, in_b >= in_a);
  }
  const LaneTimes &in_a = as<WarpLeaf>(*a).bounds, &in_b = as<WarpLeaf>(*b).bounds;
  LaneTimes bounds;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) bounds[lane] = std::max(in_a[lane], in_b[lane]);
  const bool a_suffices = bounds == in_a, b_suffices = bounds == in_b;
  if (a_suffices || b_suffices) return pick(a, a_suffices, b, b_suffices);
  return std::make_shared<WarpLeaf>(*a, bounds);
}

Tree link(const Tree& a, const Tree& b) {
  const uint64_t bit = std::bit_floor(a->key ^ b->key);
  const Node node{bits_above(a->key, bit), bit};
  return std::make_shared<Branch>(node, side_of(a->key, bit) == 0 ? std::array{a, b} : std::array{b, a});
}

Tree join_trees(const Tree& a, const Tree& b);

Tree join_branches(const Tree& a, const Tree& b) {
  const auto &first = as<Branch>(*a), &second = as<Branch>(*b);
  if (first.is_known_within(second)) return b;
  if (second.is_known_within(first)) return a;
  std::array children{join_trees(first.children[0], second.children[0]),
                      join_trees(first.children[1], second.children[1])};
  const bool a_suffices = children == first.children, b_suffices = children == second.children;
  if (a_suffices || b_suffices) {
    Tree larger = pick(a, a_suffices, b, b_suffices);
    (larger == a ? second : first).within.store(as<Branch>(*larger).serial, std::memory_order_relaxed);
    return larger;
  }
  return std::make_shared<Branch>(*a, std::move(children));
}

Tree join_into_child(const Tree& parent, const Tree& part) {
  const auto& children = as<Branch>(*parent).children;
  const unsigned side = side_of(part->key, parent->bit);
  Tree joined = join_trees(children[side], part);
  if (joined == children[side]) return parent;
  return std::make_shared<Branch>(
      *parent, side == 0 ? std::array{std::move(joined), children[1]} : std::array{children[0], std::move(joined)});
}

Tree join_trees(const Tree& a, const Tree& b) {
  if (a == b) return a;
  if (a->bit < b->bit) return join_trees(b, a);
  if (a->bit == b->bit && a->key == b->key) return a->bit == 0 ? join_leaves(a, b) : join_branches(a, b);
  if (a->bit > b->bit && bits_above(b->key, a->bit) == a->key) return join_into_child(a, b);
  return link(a, b);
}

}  // namespace

Clock Clock::of_block(uint64_t block, Time bound) {
  return Clock(std::make_shared<BlockLeaf>(Node{block_key(block), 0}, bound));
}

Clock Clock::of_warp(uint64_t block, unsigned warp, const LaneTimes& bounds) {
  return Clock(std::make_shared<WarpLeaf>(Node{warp_key(block, warp), 0}, bounds));
}

bool Clock::covers(const Moment& access) const {
  if (empty()) return false;
  const uint64_t for_block = block_key(access.block), for_warp = warp_key(access.block, access.thread / kWarpSize);
  const Node* subtree = descend(root_.get(), for_block, kKeysPerBlock - 1);
  const Node* leaf = descend(subtree, for_block, 0);
  if (leaf->key == for_block && access.time < as<BlockLeaf>(*leaf).bound) return true;
  leaf = descend(subtree, for_warp, 0);
  return leaf->key == for_warp && access.time < as<WarpLeaf>(*leaf).bounds[access.thread % kWarpSize];
}

void Clock::join_different(const Clock& other) { root_ = empty() ? other.root_ : join_trees(root_, other.root_); }

}  // namespace warpsan::races
