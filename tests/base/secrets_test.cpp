#include "base/secrets.hpp"

#include "base/text.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

TEST(Secrets, PasswordsAndTokensInUrlsAreMaskedAndComeBack) {
  const std::string text = "-i https://me:p@ss@h/a https://me:other@h/b http://token@h";
  UrlPasswords passwords;
  const std::string masked = passwords.mask(text);
  EXPECT_EQ(masked, "-i https://me:****@h/a https://me:*****@h/b http://****@h");
  EXPECT_EQ(UrlPasswords(passwords.saved()).unmask(masked), text);
}

TEST(Secrets, WhatIsNoPasswordStays) {
  const std::string text = "git+ssh://git@h/r git+https://h/r@v1 https://me:${TOKEN}@h";
  EXPECT_EQ(mask_url_passwords(text), text);
}

TEST(Secrets, ASecretIsRedactedWhereverTheStreamIsCut) {
  std::mt19937 random(5);
  const std::string secret = "abcabd";
  for (int trial = 0; trial < 2000; ++trial) {
    const std::string text = random_text(random, "abcd", 6) + secret + random_text(random, "abcd", 6);
    const std::size_t cut = random() % text.size();
    Redactor redactor({secret, "b"});
    std::string seen = redactor.feed(text.substr(0, cut));
    seen += redactor.feed(text.substr(cut));
    ASSERT_EQ(seen + redactor.finish(), replace_all(text, secret, "***")) << cut;
  }
}

TEST(UrlPasswords, AnImagesLoginIsMaskedAndItsDigestIsNot) {
  EXPECT_EQ(mask_url_passwords("docker://me:hush@a.io/b@sha256:1"), "docker://me:****@a.io/b@sha256:1");
  EXPECT_EQ(mask_url_passwords("docker://ubuntu:24.04@sha256:1"), "docker://ubuntu:24.04@sha256:1");
}

}  // namespace sweepd
