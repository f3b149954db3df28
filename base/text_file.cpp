#include "base/text_file.hpp"

#include <iconv.h>

#include <algorithm>
#include <boost/nowide/utf/utf.hpp>
#include <cerrno>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

using std::string_view_literals::operator""sv;

/// Bytes that mean nothing in `encoding` become '?'.
std::string convert_to_utf8(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) fail_errno("convert text from", encoding);
  std::string text(bytes.size() * 3, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  while (iconv(converter, &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1) && errno != E2BIG) {
    *out++ = '?';
    --out_left;
    ++in;
    --in_left;
  }
  iconv_close(converter);
  text.resize(text.size() - out_left);
  return text;
}

/// Null for UTF-8.
const char* encoding_of(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF")) return "UTF-16BE";
  if (bytes.size() >= 2 && bytes.size() % 2 == 0 && (bytes[0] == 0) != (bytes[1] == 0)) {
    return bytes[0] == 0 ? "UTF-16BE" : "UTF-16LE";
  }
  return is_utf8(bytes) ? nullptr : "WINDOWS-1252";
}

}  // namespace

bool is_utf8(std::string_view text) {
  using Utf8 = boost::nowide::utf::utf_traits<char>;
  for (const auto* at = text.begin(); at != text.end();) {
    if (!boost::nowide::utf::is_valid_codepoint(Utf8::decode(at, text.end()))) return false;
  }
  return true;
}

std::string decode_text(std::string bytes) {
  const char* encoding = encoding_of(bytes);
  std::string text = encoding == nullptr ? std::move(bytes) : convert_to_utf8(std::move(bytes), encoding);
  while (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.ends_with('\x1A')) text.pop_back();  // The end mark of DOS tools.
  if (!contains(text, "\r")) return text;
  text = replace_all(replace_all(text, "\r\r\n", "\n"), "\r\n", "\n");
  std::replace(text.begin(), text.end(), '\r', '\n');
  return text;
}

std::string read_text_file(const Path& path, Bytes limit) {
  std::string text = decode_text(read_file(path, limit));
  if (contains(text, "\0"sv)) reject({path}, "is not a text file; save it as UTF-8");
  return text;
}

}  // namespace sweepd
