#include "cli/run/captures.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <set>

#include "capture/file.h"
#include "cli/failure.h"
#include "cli/run/programs.h"
#include "report/source/sources.h"
#include "report/source/symbolizer.h"
#include "report/wording.h"
#include "support/files.h"

namespace warpsan::cli {
namespace {

namespace fs = std::filesystem;

/// Those in `.file 1 "path"`.
void add_files_of(std::string_view ptx, std::set<std::string>& files) {
  for (size_t at = 0; (at = ptx.find(".file", at)) != std::string_view::npos;) {
    const std::string_view line = ptx.substr(at, ptx.find('\n', at) - at);
    at += line.size();
    const size_t open = line.find('"'), close = line.find('"', open + 1);
    if (close != std::string_view::npos)
      files.insert(fs::path(line.substr(open + 1, close - open - 1)).lexically_normal());
  }
}

void add_lines_and_sources(capture::Capture& capture, const findings::Transcript& transcript) {
  report::Symbolizer symbolizer(transcript.stacks);
  std::set<std::string> files;
  capture::for_each_stack(capture, [&](findings::StackId id) {
    if (capture.stacks.contains(id)) return;
    for (const report::Frame& frame : symbolizer.place(id).frames) {
      capture.stacks[id].push_back({frame.function, frame.file, frame.line, frame.column});
      files.insert(frame.file);
    }
  });
  for (const capture::Code& code : capture.codes) {
    for (const std::string& unit : *code) add_files_of(unit, files);
  }
  for (const std::string& file : files) {
    if (report::is_library_file(file)) continue;
    if (std::string text = contents_of_file(file); !text.empty()) capture.sources[file] = std::move(text);
  }
}

Failure cannot_save(const fs::path& path, int error) {
  return Failure("cannot write the capture to `{}`: {}", path.string(), std::strerror(error));
}

}  // namespace

bool is_capture(const std::string& name) { return capture::is_capture_file(name); }

std::vector<std::string> open_capture(const std::vector<std::string>& words) {
  if (words.size() > 1) throw Failure("a capture takes no arguments; put warpsan's options in front of it");
  try {
    for (auto& [path, text] : capture::read(words.front()).sources) report::supply_source(path, std::move(text));
  } catch (const capture::BadCapture& error) {
    throw Failure("the capture `{}` {}", words.front(), error.what());
  }
  return {library_folder() / "warpsan-replay", words.front()};
}

CaptureOutput::CaptureOutput(fs::path path)
    : path_(std::move(path)), received_(fdopen(memfd_create("capture", MFD_CLOEXEC), "r"), std::fclose) {
  std::error_code absent;
  if (path_.filename().empty() || (fs::exists(path_, absent) && !fs::is_regular_file(path_, absent)))
    throw Failure("--capture takes the name of a file, not `{}`", path_.string());
  if (!received_ || access(fs::absolute(path_).parent_path().c_str(), W_OK) != 0) throw cannot_save(path_, errno);
}

std::string CaptureOutput::address() const { return fmt::format("/proc/{}/fd/{}", getpid(), fileno(received_.get())); }

std::string CaptureOutput::save(const findings::Transcript& transcript) const {
  if (fs::file_size(address()) == 0)
    return fmt::format("no launch was captured, so `{}` was not written", path_.string());
  capture::Capture capture;
  try {
    capture = capture::read(received_.get());
  } catch (const capture::BadCapture& error) {
    throw Failure("the capture that the program made {}, so `{}` was not written", error.what(), path_.string());
  }
  add_lines_and_sources(capture, transcript);

  // mkstemp lets only the owner read it, whatever the umask and whatever was there.
  std::string draft = path_.string() + ".XXXXXX";
  std::FILE* file = fdopen(mkstemp(draft.data()), "w");
  if (file == nullptr) throw cannot_save(path_, errno);
  int error = capture::write(capture, file) ? 0 : errno;
  if (std::fclose(file) != 0 && error == 0) error = errno;
  if (error == 0 && std::rename(draft.c_str(), path_.c_str()) != 0) error = errno;
  if (error != 0) {
    unlink(draft.c_str());
    throw cannot_save(path_, error);
  }
  return fmt::format("launch {0} is saved in `{1}`, with its data and source; `warpsan {1}` checks it without a GPU",
                     report::number(capture.number), path_.string());
}

}  // namespace warpsan::cli
