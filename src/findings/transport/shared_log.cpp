#include "findings/transport/shared_log.h"

#include <cstring>

#include "findings/transport/memory_file.h"

namespace warpsan::findings {

struct SharedLog::Header {
  Counters counters;
  std::atomic<size_t> used_hint;  ///< The records take at least this many bytes.
};

/// A writer claims a record by setting `size`, fills in the payload that follows it, and then sets `topic`.
struct SharedLog::Record {
  std::atomic<uint32_t> size;  ///< Of the record with its payload, before padding.
  std::atomic<Topic> topic;
  std::atomic<uint64_t> repeats;

  char* payload() { return reinterpret_cast<char*>(this + 1); }
};

namespace {

constexpr size_t kFirstRecord = 1024;

constexpr size_t padded(size_t size) { return (size + 7) & ~size_t{7}; }

}  // namespace

SharedLog::SharedLog(const std::string& path) : memory_(map_memory_file(path, kBytes)) {
  static_assert(sizeof(Header) <= kFirstRecord);
}

SharedLog::~SharedLog() { unmap_memory_file(memory_, kBytes); }

SharedLog::Header& SharedLog::header() const { return *reinterpret_cast<Header*>(memory_); }

SharedLog::Record& SharedLog::record_at(size_t offset) const { return *reinterpret_cast<Record*>(memory_ + offset); }

SharedLog::Counters& SharedLog::counters() const { return header().counters; }

SharedLog::RecordId SharedLog::append(Topic topic, std::string_view payload) {
  const size_t size = sizeof(Record) + payload.size();
  for (size_t offset = kFirstRecord + header().used_hint; offset + size <= kBytes;) {
    Record& record = record_at(offset);
    uint32_t taken = 0;
    if (record.size.compare_exchange_strong(taken, static_cast<uint32_t>(size))) {
      header().used_hint = offset + padded(size) - kFirstRecord;
      std::memcpy(record.payload(), payload.data(), payload.size());
      record.topic = topic;
      return static_cast<RecordId>(offset);
    }
    offset += padded(taken);
  }
  ++counters().lost_records;
  return 0;
}

void SharedLog::repeat(RecordId id, uint64_t times) {
  if (id != 0) record_at(id).repeats += times;
}

std::string_view SharedLog::payload(RecordId id) const {
  Record& record = record_at(id);
  return {record.payload(), record.size - sizeof(Record)};
}

void SharedLog::read(const std::function<void(const Entry&)>& visit) const {
  for (size_t offset = kFirstRecord; offset + sizeof(Record) <= kBytes;) {
    Record& record = record_at(offset);
    const size_t size = record.size;
    if (size < sizeof(Record) || offset + size > kBytes) return;
    if (const Topic topic = record.topic; topic != Topic::unfinished) {
      visit({static_cast<RecordId>(offset), topic, record.repeats + 1, {record.payload(), size - sizeof(Record)}});
    }
    offset += padded(size);
  }
}

}  // namespace warpsan::findings
