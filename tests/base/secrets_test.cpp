#include "base/json.hpp"
#include "base/secrets/json_keys.hpp"
#include "base/secrets/masker.hpp"
#include "base/secrets/names.hpp"
#include "base/text.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

std::string made_up_token(const char* prefix, char filler = 'q') { return prefix + std::string(36, filler); }

Masker results_masker(const Variables& passed) {
  Secrets secrets;
  for (const auto& [name, value] : passed) secrets.add_passed(name, value);
  return Masker(Json(secrets).get<Secrets>(), Masker::Use::kResults);
}

}  // namespace

TEST(Vault, PasswordsAndTokensAreMaskedAndComeBack) {
  const std::string text = "-i https://me:p@ss@h/a https://me:other@h/b http://token@h redis://:pw@h";
  Vault vault;
  const std::string masked = vault.mask(text);
  EXPECT_EQ(masked, "-i https://me:****@h/a https://me:*****@h/b http://****@h redis://:****@h");
  EXPECT_EQ(Vault(vault.saved()).unmask(masked), text);
  for (const std::string& other :
       {"--hf-token " + made_up_token("hf_"), std::string("https://h/f?a=1&access_token=hunter2hunter2"),
        std::string("https://hunter2hunter2:x-oauth-basic@h"),
        "https://h" + made_up_token("/t/", '7') + "/channel"}) {
    const std::string stored = vault.mask(other);
    EXPECT_FALSE(contains_any(stored, {"qqqqqq", "hunter", "777777"})) << stored;
    EXPECT_EQ(vault.mask(stored), stored);
    EXPECT_EQ(vault.unmask(stored), other);
  }
}

TEST(Vault, WhatIsNoSecretStays) {
  for (const char* text :
       {"git+ssh://git@h/r git+https://h/r@v1 https://me:${TOKEN}@h", "docker://ubuntu:24.04@sha256:1",
        "hf_BlenderbotSmallForConditionalGeneration hf_Bert_large", "task-0123456789abcdef0123456789abcdef",
        "sk-learn-nightly-benchmarks-random-forest", "grpc://localhost:50051,0.93,recall@10",
        "/obj?object_key=item-123456", "https://h/t/how-to-free-gpu-memory-between-two-launches/12",
        "https://h/?max_token=100000000&key=short"})
    EXPECT_EQ(without_passwords(text), text);
  EXPECT_EQ(without_passwords("docker://me:hush@a.io/b@sha256:1"), "docker://me:****@a.io/b@sha256:1");
}

TEST(SecretNames, OneListServesVariablesAndAHarnesssKeys) {
  for (const char* name : {"HF_TOKEN", "AWS_ACCESS_KEY_ID", "DB_PASSWD", "MODEL_API_KEY", "MODEL_TOKEN",
                           "MODEL_SERVER_KEY", "GH_PAT", "api_key", "apiKey", "hf-token", "header", "Cookie"})
    EXPECT_TRUE(names_credential(name, "hunter2hunter2")) << name;
  for (const char* name : {"TOKENIZERS_PARALLELISM", "CACHE_KEY", "PWD", "key", "key_dim", "token_type"})
    EXPECT_FALSE(names_credential(name, "hunter2hunter2")) << name;
  EXPECT_FALSE(names_credential("HASH_KEY", "uint64"));
  EXPECT_FALSE(is_plain_setting("MODEL_KEY", "hunter2hunter2"));
  EXPECT_FALSE(names_credential("MAX_TOKEN", "100000"));
  EXPECT_FALSE(names_credential("CUDA_HEADERS", "/usr/include"));
  EXPECT_TRUE(names_credential("API_TOKEN", "12345678901234"));
}

TEST(Masker, AStreamIsMaskedAlikeWhereverItIsCut) {
  std::mt19937 random(5);
  const Secrets secrets = secrets_in({{"A_TOKEN", "abcabd"}, {"B_PASSWORD", "123456"}, {"C_TOKEN", "b"}});
  const Strings parts{"abcabd",
                      "abc",
                      "123456",
                      "7",
                      ".",
                      " ",
                      "ta",
                      made_up_token("sk-"),
                      made_up_token("ghp_"),
                      "https://",
                      "ssh://",
                      "me:pw@h",
                      "git@h",
                      "/",
                      "?token=",
                      "hunter2hunter2"};
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text;
    for (int count = 0; count < 6; ++count) text += parts[random() % parts.size()];
    Masker stream(secrets);
    std::string seen;
    for (std::size_t at = 0, size = 0; at < text.size(); at += size)
      seen += stream.feed(text.substr(at, size = 1 + random() % 9));
    seen += stream.finish();
    ASSERT_EQ(seen, Masker(secrets).mask(text)) << text;
    ASSERT_EQ(stream.has_masked(), seen != text) << text;
    ASSERT_FALSE(contains_any(seen, {"abcabd", "ghp_qqqqqq"})) << text;
  }
}

TEST(Masker, ASecretIsFoundHoweverItIsQuoted) {
  const Masker masker(
      secrets_in({{"PASSWORD", "p\"é/&<w'ord"}, {"KEY", "first line of a key\nsecond line of a key\n"}}));
  for (const char* text :
       {R"(p\"\u00e9/&<w'ord)", R"(p\"é/&<w'ord)", "p%22%C3%A9%2F%26%3Cw%27ord", "p&quot;é/&amp;&lt;w'ord",
        R"(p""é/&<w'ord)", R"(p"é/&<w'\''ord)", "second line of a key"})
    EXPECT_EQ(masker.mask(text), "***") << text;
  EXPECT_EQ(Masker().mask("https://" + made_up_token("ghp_") + ":pw@h"), "https://***:***@h");
}

TEST(Masker, ResultsKeepTheirNamesApartAndTheirFigures) {
  const Masker tonight = results_masker({{"HF_TOKEN", "tonights"},
                                         {"WHAT", "resnet50"},
                                         {"OTHER", "resnet18"},
                                         {"MODEL", "llama-7b"},
                                         {"SIZE", "100000"},
                                         {"DB_PASSWORD", "123456"}});
  const Masker tomorrow = results_masker({{"HF_TOKEN", "tomorrows"}, {"WHAT", "resnet18"}});
  EXPECT_EQ(tonight.mask("tonights"), tomorrow.mask("tomorrows"));
  EXPECT_EQ(tonight.mask("resnet18"), tomorrow.mask("resnet18"));
  std::set<std::string> masks;
  for (const std::string& name : Strings{"tonights", "resnet50", "resnet18", "123456", made_up_token("hf_"),
                                         made_up_token("hf_", 'r')}) {
    EXPECT_TRUE(masks.insert(tonight.mask(name)).first->starts_with("***"));
    EXPECT_EQ(tonight.mask(tonight.mask(name)), tonight.mask(name));
  }
  EXPECT_EQ(masks.size(), 6);
  const std::string figures = "llama-7b 100000 0.123456 1234567 123456.5";
  EXPECT_EQ(tonight.mask(figures), figures);
}

TEST(JsonKeys, OnlyTextsUnderACredentialsKeyAreMasked) {
  EXPECT_EQ(
      mask_credential_keys(
          R"({"a": {"api_key" : "x\"y", "header": ["k=v", {"z": "w"}]}, "b": ["c"], "per_token": "1.5", "auth": 2, "key": "d)",
          KeyMasking::kAll),
      R"({"a": {"api_key" : "***", "header": ["***", {"z": "***"}]}, "b": ["c"], "per_token": "1.5", "auth": 2, "key": "d)");
  EXPECT_EQ(mask_credential_keys(R"({"password": 8675309123, "per_token": 12345678901})", KeyMasking::kAll),
            R"({"password": "***", "per_token": 12345678901})");
  const std::string kept =
      R"("header": ["latency_p99_ms"], "unk_token": "<|endoftext|>", "token": "the", "cache_key": "torch-2.9-cu130"})";
  EXPECT_EQ(mask_credential_keys(R"({"api_key": "hunter2hunter2", )" + kept, KeyMasking::kSure),
            R"({"api_key": "***", )" + kept);
}

}  // namespace sweepd
