#include "streams/clock.h"

#include <algorithm>
#include <array>

namespace warpsan::streams {
namespace {

constexpr unsigned kWidth = 8;

// A node's number is its path from the root, in base kWidth with digits from 1.
unsigned first_step(uint64_t path) { return (path - 1) % kWidth; }
uint64_t other_steps(uint64_t path) { return (path - 1) / kWidth; }

}  // namespace

/// Node n has the ticks of streams n * kWidth and up.
struct Clock::Node {
  std::array<uint64_t, kWidth> ticks{};
  std::array<Tree, kWidth> children;
  mutable bool visited = false;

  bool same_as(const Node& other) const { return ticks == other.ticks && children == other.children; }
};

bool Clock::covers(Epoch epoch) const {
  if (epoch.tick == 0 || (epoch.stream == now_.stream && epoch.tick <= now_.tick)) return true;
  const Node* node = past_.get();
  for (uint64_t path = epoch.stream / kWidth; path != 0 && node != nullptr; path = other_steps(path)) {
    node = node->children[first_step(path)].get();
  }
  return node != nullptr && epoch.tick <= node->ticks[epoch.stream % kWidth];
}

Clock::Tree Clock::raised(const Tree& tree, uint64_t path, Epoch epoch) {
  const auto node = tree ? std::make_shared<Node>(tree->ticks, tree->children) : std::make_shared<Node>();
  if (path == 0) {
    uint64_t& tick = node->ticks[epoch.stream % kWidth];
    tick = std::max(tick, epoch.tick);
  } else {
    Tree& child = node->children[first_step(path)];
    child = raised(child, other_steps(path), epoch);
  }
  return node;
}

Clock::Tree Clock::merged(const Tree& left, const Tree& right) {
  if (!left || !right || left == right) return left ? left : right;
  Node node;
  for (unsigned i = 0; i < kWidth; ++i) {
    node.ticks[i] = std::max(left->ticks[i], right->ticks[i]);
    node.children[i] = merged(left->children[i], right->children[i]);
  }
  if (node.same_as(*left)) return left;
  return node.same_as(*right) ? right : std::make_shared<Node>(std::move(node));
}

void Clock::join(const Clock& other) {
  if (other.covers(witness_)) {
    past_ = other.past_;
    witness_ = other.now_;
  } else {
    if (!covers(other.witness_)) past_ = merged(past_, other.past_);
    witness_ = now_;
  }
  past_ = raised(past_, other.now_.stream / kWidth, other.now_);
}

Clock Clock::rewound(uint64_t tick) const {
  Clock earlier = *this;
  earlier.now_.tick = tick;
  return earlier;
}

void Clock::visit_once(const Tree& tree, uint64_t path, uint64_t place, const std::function<void(Epoch)>& visit) {
  if (!tree || tree->visited) return;
  tree->visited = true;
  for (unsigned i = 0; i < kWidth; ++i) {
    if (tree->ticks[i] != 0) visit({static_cast<StreamId>(path * kWidth + i), tree->ticks[i]});
    visit_once(tree->children[i], path + (i + 1) * place, place * kWidth, visit);
  }
}

void Clock::visit_once(const std::function<void(Epoch)>& visit) const {
  if (now_.tick != 0) visit(now_);
  visit_once(past_, 0, 1, visit);
}

}  // namespace warpsan::streams
