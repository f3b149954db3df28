#pragma once

#include <memory>

#include "base/fd.hpp"

namespace sweepd {

/// The objects of a folder or a bucket, by names with slashes in them. None is ever changed or removed. Every
/// call throws if it cannot tell.
class PlaceObjects : public Interface {
 public:
  /// Empty for one that is not there.
  virtual Fd open(const std::string& name) = 0;
  virtual std::vector<Fd> open_all(const Strings& names) = 0;
  /// The last parts of the names just below a folder, sorted. None if there is no such folder.
  virtual Strings list(const std::string& folder) = 0;
  /// All of it or nothing. False if there is one of that name, which stays as it is.
  virtual bool add(const std::string& name, const Fd& content) = 0;
};

std::unique_ptr<PlaceObjects> folder_objects(const Path& folder);
/// `address` is s3://BUCKET/PREFIX.
std::unique_ptr<PlaceObjects> bucket_objects(const std::string& address, const Variables& access);

}  // namespace sweepd
