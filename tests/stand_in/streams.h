#pragma once

#include <functional>
#include <vector>

// The stand-in's work is done at once, but it keeps track of streams, and records graphs.

namespace goshawk::test {

/// Registers the device guard.
void install_streams();

bool is_on_default_stream();

/// Whether this thread's stream is being recorded.
bool is_recording();

/// Has a graph that is being recorded on this thread's stream repeat `work`.
void note_for_replay(std::function<void()> work);

/// What `phase` notes on this thread's stream, from any thread.
std::vector<std::function<void()>> record_stream(const std::function<void()>& phase);

}  // namespace goshawk::test
