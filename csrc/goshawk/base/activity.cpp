#include "goshawk/base/activity.h"

#include <mutex>
#include <utility>

namespace goshawk {
namespace {

struct Board {
  std::mutex mutex;
  Activity activity;
  std::function<void()> listener = [] {};
};

Board& board() {
  static Board instance;
  return instance;
}

template <class Edit>
void advance(Edit edit) {
  const std::scoped_lock lock(board().mutex);
  edit(board().activity);
  ++board().activity.steps;
}

}  // namespace

Activity current_activity() {
  const std::scoped_lock lock(board().mutex);
  return board().activity;
}

void note_progress() {
  advance([](Activity&) {});
}

void on_new_activity(std::function<void()> listener) {
  board().listener = std::move(listener);
}

Doing::Doing(std::string text, Pace pace) : text_(std::move(text)), pace_(pace) {
  swap();
}

Doing::~Doing() {
  swap();
}

void Doing::swap() {
  advance([&](Activity& activity) {
    std::swap(activity.text, text_);
    std::swap(activity.pace, pace_);
  });
  board().listener();
}

void ActivityFlag::set(bool value) const {
  advance([&](Activity& activity) { activity.*flag_ = value; });
  if (flag_ == &Activity::saving) board().listener();
}

}  // namespace goshawk
