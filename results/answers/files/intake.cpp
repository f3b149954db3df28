#include "results/answers/files/intake.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "base/units.hpp"
#include "results/answers/content_hash.hpp"
#include "results/answers/files/row_order.hpp"
#include "results/answers/files/score_files.hpp"
#include "results/answers/shelf.hpp"
#include "results/answers/text_answer.hpp"
#include "results/formats/result_file.hpp"
#include "results/identity/stable_names.hpp"

namespace sweepd {
namespace {

using namespace std::string_view_literals;

constexpr const char* kForeignRemark = "it is in no format that sweepd reads";

struct AnswerFile {
  explicit AnswerFile(Path place) : path(std::move(place)), file(open_regular_file(path, UINT64_MAX)) {
    struct stat status {};
    lstat(path.c_str(), &status);
    is_own = S_ISREG(status.st_mode) && status.st_nlink == 1;
    fstat(file.get(), &status);
    size = static_cast<Bytes>(status.st_size);
    start = read_up_to(file.get(), 8 * kKiB, path);
  }

  Path path;
  Fd file;
  Bytes size = 0;
  std::string start;
  bool is_own = false;  ///< Nobody can change it by another name.
};

bool is_pickle(std::string_view start, const std::string& extension) {
  const bool has_protocol = start.size() > 1 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5;
  return has_protocol || is_one_of(extension, {".pt", ".pth", ".pkl", ".pickle", ".ckpt"});
}

bool is_plain_text(const AnswerFile& file, const std::string& extension) {
  if (file.start.starts_with("\xFF\xFE") || file.start.starts_with("\xFE\xFF")) return true;
  if (is_one_of(extension, {".json", ".jsonl"})) return true;
  if (contains(file.start, "\0"sv)) return false;
  const std::size_t whole = file.start.size() == file.size ? file.size : file.start.find_last_of(" \n,") + 1;
  return is_one_of(extension, {".txt", ".csv", ".tsv", ".log", ".md"}) ||
         file.path.filename() == kPrintedAnswerFile ||
         (!is_one_of(extension, {".bin", ".raw", ".dat"}) && is_utf8(file.start.substr(0, whole)));
}

class AnswerTaker {
 public:
  explicit AnswerTaker(const AnswerIntake& intake) : intake_(intake) {}

  std::vector<Answer> take() {
    const Strings names = intake_.folder.empty() ? Strings() : files_in(intake_.folder);
    for (const std::string& file : names.size() > kMaxAnswers ? Strings() : names) {
      // Reports quote what was printed, so no file may pass for that.
      std::string name = file == kPrintedAnswer ? "./" + file : file;
      if (file == kPrintedAnswerFile) name = kPrintedAnswer;
      take_or_refuse(name, intake_.folder / file,
                     [&] { take_file(name, AnswerFile(intake_.folder / file)); });
    }
    for (const std::string& file : intake_.score_files) {
      take_or_refuse(file, intake_.output / file, [&] {
        scores_.add(file, decode_text(read_file(intake_.output / file, kMaxResultFileSize)));
      });
    }
    append(answers_, scores_.answers());
    std::erase_if(answers_, [&](const Answer& one) { return is_ignored(one.name); });
    if (std::max(names.size(), answers_.size()) > kMaxAnswers)
      return {{.name = "$SWEEP_ANSWERS",
               .remark = formatted("it has more answers than the limit of {} for one launch", kMaxAnswers)}};
    name_apart();
    return std::move(answers_);
  }

 private:
  [[nodiscard]] bool is_ignored(const std::string& name) const {
    return rule_for_answer(intake_.rules, name).ignore.value_or(false);
  }

  void take_or_refuse(const std::string& name, const Path& path, const std::function<void()>& take) {
    if (is_ignored(name) || answers_.size() > kMaxAnswers) return;
    const std::size_t before = answers_.size();
    try {
      take();
    } catch (const Error& error) {
      if (error.fault() == Fault::kNoSpace) throw;
      answers_.resize(before);
      const std::string cause =
          replace_all(replace_all(error.what(), path.string() + ":", "it"), "it: ", "it ");
      answers_.push_back({.name = name, .remark = one_line(intake_.conceal(cause))});
    }
  }

  void name_apart() {
    std::map<std::string, int> uses;
    for (Answer& one : answers_) {
      one.name = one_line(intake_.conceal(one.name), 1000);
      if (const int use = ++uses[one.name]; use > 1) one.name += formatted(" #{}", use);
    }
    std::ranges::sort(answers_, {}, &Answer::name);
  }

  void spend(Bytes size) {
    if (size > room_)
      fail(Fault::kInput,
           "it has {}, and so passes the limit of {} for one launch's answers; save a part of it",
           format_size(size), format_size(kMaxAnswersSize));
    room_ -= size;
  }

  void take_file(const std::string& name, const AnswerFile& file) {
    const std::string extension = lowercase(Path(name).extension().string());
    const bool is_zip = file.start.starts_with("PK\3\4") || file.start.starts_with("PK\5\6");
    if (is_zip && !is_pickle("", extension) && take_npz(name, file)) return;
    spend(file.size);
    if (file.start.starts_with(kNpyMark)) return take_npy(name, file);
    if (extension == ".safetensors" || (file.start.size() > 8 && file.start.substr(4, 5) == "\0\0\0\0{"sv)) {
      for (const StoredArray& array : read_safetensors(file.file.get(), file.size))
        take_array(name + kMemberMark + array.name, file, array, false);
    } else if (is_pickle(file.start, extension) || (is_zip && contains(file.start, "data.pkl"))) {
      take_opaque(name, file, kPickleRemark);
    } else if (is_one_of(extension, {".npy", ".npz"})) {
      fail(Fault::kInput, "it is {}",
           file.size < kNpyMark.size() ? "empty or cut off" : "not an " + extension.substr(1) + " file");
    } else if (is_plain_text(file, extension)) {
      take_text(name, file, is_one_of(extension, {".json", ".jsonl"}));
    } else {
      take_opaque(name, file, kForeignRemark);
    }
  }

  bool take_npz(const std::string& name, const AnswerFile& file) {
    const Path folder = draft_.string() + "-unpacked";
    const std::optional<Strings> members = intake_.unpack(file.path, folder, room_);
    for (std::size_t at = 0; members && at < members->size(); ++at) {
      const std::string own = name + kMemberMark + (*members)[at];
      const Path path = folder / std::to_string(at);
      take_or_refuse(own, path, [&] {
        const AnswerFile member(path);
        if (!member.start.starts_with(kNpyMark)) fail(Fault::kInput, "it is not an npy file");
        spend(member.size);
        take_npy(own, member);
      });
    }
    remove_tree(folder);
    return members.has_value();
  }

  void take_npy(const std::string& name, const AnswerFile& file) {
    const std::vector<StoredArray> arrays = read_npy(file.file.get(), file.size);
    for (std::size_t at = 0; at < arrays.size(); ++at) {
      const std::string own = at == 0 ? name : formatted("{}{}{}", name, kMemberMark, at + 1);
      if (arrays[at].is_opaque) {
        take_opaque(own, file, arrays[at].remark);
      } else {
        take_array(own, file, arrays[at], arrays.size() == 1 && file.is_own);
      }
    }
  }

  /// `is_whole` says that the file can stand on the shelf as it is.
  void take_array(const std::string& name, const AnswerFile& file, const StoredArray& array, bool is_whole) {
    if (is_ignored(name)) return;
    Answer answer{name, AnswerKind::kArray, "", array.remark, array.type, array.shape, array.size};
    const auto hash_from = [&](int fd, Bytes offset) {
      answer.hash =
          content_hash(formatted("{} {}\n", array.type, shown_shape(array.shape)), fd, offset, array.size);
    };
    const auto copy = [&] {
      const std::string header = npy_header_for(array);
      const Fd draft = open_draft();
      write_all(draft.get(), header, draft_);
      write_in_row_order(file.file.get(), array, draft.get(), header.size());
      if (answer.hash.empty()) hash_from(draft.get(), header.size());
    };
    const bool is_in_order = is_in_row_order(array);
    if (is_in_order) hash_from(file.file.get(), array.offset);
    if (!is_in_order || !is_shelved(answer)) {
      if (is_in_order && is_whole) {
        clear_draft();
        link_or_copy(file.path, draft_);
      } else {
        copy();
      }
      shelve_draft(answer);
    }
    answers_.push_back(std::move(answer));
  }

  void take_text(const std::string& name, const AnswerFile& file, bool is_json) {
    const Bytes limit = is_json ? kMaxResultFileSize : kMaxTextAnswerSize;
    const auto refuse = [] {
      fail(Fault::kInput, "it passes the limit of {} for a text; save its numbers as an array",
           format_size(kMaxTextAnswerSize));
    };
    if (file.size > limit) refuse();
    std::string text = decode_text(read_file(file.path));
    try {
      if (is_json && scores_.add(name, text)) return;
      if (is_json && file.size <= kMaxTextAnswerSize) text = lines_of_json(text);
    } catch (const Error& error) {
      // The parser's own words may quote the file.
      if (contains_any(error.what(), {"cut off at", "the limit of"}) && !contains(error.what(), "'")) throw;
      fail(Fault::kInput, "it is not JSON, or is cut off");
    }
    if (file.size > kMaxTextAnswerSize) refuse();
    text = intake_.conceal(without_sweepd_folders(std::move(text)));
    const Answer& answer = answers_.emplace_back(Answer{name, AnswerKind::kText, content_hash(text)});
    if (is_shelved(answer)) return;
    write_all(open_draft().get(), text, draft_);
    shelve_draft(answer);
  }

  void take_opaque(const std::string& name, const AnswerFile& file, const std::string& remark) {
    answers_.push_back({name, AnswerKind::kOpaque, content_hash("", file.file.get(), 0, file.size), remark});
  }

  [[nodiscard]] bool is_shelved(const Answer& answer) const {
    return is_present(intake_.shelf / file_name_of(answer));
  }

  void clear_draft() const {
    make_directories(intake_.shelf, 0700);
    remove_tree(draft_);
  }

  [[nodiscard]] Fd open_draft() const {
    clear_draft();
    return open_file(draft_, O_RDWR | O_CREAT | O_EXCL, 0600);
  }

  void shelve_draft(const Answer& answer) const {
    if (is_shelved(answer)) return remove_tree(draft_);
    sync_path(draft_);
    std::filesystem::rename(draft_, intake_.shelf / file_name_of(answer));
  }

  const AnswerIntake& intake_;
  /// Launches in other slots use the same shelf.
  Path draft_ = intake_.shelf / ("draft-" + intake_.folder.filename().string());
  Bytes room_ = kMaxAnswersSize;
  ScoreFiles scores_;
  std::vector<Answer> answers_;
};

}  // namespace

std::vector<Answer> take_in_answers(const AnswerIntake& intake) { return AnswerTaker(intake).take(); }

}  // namespace sweepd
