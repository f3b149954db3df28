#include "envmgr/conda/conda.hpp"
#include "envmgr/installer_output.hpp"
#include "envmgr/venv/pip_settings.hpp"
#include "envmgr/venv/requirement.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

TEST(Requirement, ALineIsTakenApart) {
  const Requirement line = parse_requirement("Foo_Bar[a,b] >= 1, <2 ; python_version > '3' --hash=x");
  EXPECT_EQ(line.name + "|" + line.specifier + "|" + line.options, "foo-bar|>=1,<2|--hash=x");
  EXPECT_EQ(parse_requirement("https://h/../torch-1.6-cp37-cp37m-linux_x86_64.whl").name, "torch");
  EXPECT_EQ(parse_requirement("a @ https://h/a.zip ; os_name == 'x'").location, "https://h/a.zip");
  EXPECT_EQ(parse_requirement("--editable=.[dev]").location, ".[dev]");
  EXPECT_TRUE(parse_requirement("--extra-index-url x").is_option);
}

TEST(Requirement, OnlyWhatCannotMoveIsPinned) {
  const std::string commit(40, 'a');
  for (const std::string& line :
       Strings{"a==1", "a===1", "https://h/a-1-py3-none-any.whl", "-e .", "a @ git+https://h/a@" + commit}) {
    EXPECT_TRUE(is_pinned(parse_requirement(line))) << line;
  }
  for (const char* line : {"a", "a>=1", "a==1.*", "https://h/main.zip", "git+https://h/a@main"})
    EXPECT_FALSE(is_pinned(parse_requirement(line))) << line;
  for (const char* spec : {"numpy=1.26.4", "c::numpy==2", "a=1=b0", "python=3.11"})
    EXPECT_TRUE(is_pinned_conda_spec(spec)) << spec;
  for (const char* spec : {"numpy", "numpy=1.26", "numpy>=1.2.3"})
    EXPECT_FALSE(is_pinned_conda_spec(spec)) << spec;
}

TEST(Requirement, AnyPathSurvivesBeingAUrl) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 500; ++trial) {
    const Path path = "/x" + random_text(random, "a %2#?+\xC3", 8);
    ASSERT_EQ(path_of_url(url_of_path(path)), path);
  }
}

TEST(PipSettings, LaterSourcesWinAsInPip) {
  PipSettings settings = PipSettings::of_user({{"PIP_CONFIG_FILE", "/dev/null"},
                                               {"PIP_INDEX_URL", "http://env"},
                                               {"PIP_EXTRA_INDEX_URL", "http://a http://b"}});
  settings.add_arguments({"-ihttp://argument", "--retries", "3", "--prefer-binary"});
  EXPECT_THAT(
      settings.source_lines("/"),
      ElementsAre("--index-url http://argument", "--extra-index-url http://a", "--extra-index-url http://b"));
  EXPECT_THAT(settings.untranslated(), ElementsAre("--prefer-binary"));
  settings.add_file_line("--index-url=http://file");
  EXPECT_THAT(settings.source_lines("/"), ElementsAre("--index-url http://file"));
}

TEST(PipSettings, AnEmptyLocationIsTheFolderItself) {
  PipSettings settings;
  settings.add_file_line("--find-links=");
  EXPECT_THAT(settings.source_lines("/"), ElementsAre("--find-links file:///"));
}

TEST(InstallerOutput, ABuildsOwnErrorIsFoundWithItsRemedy) {
  const auto reason = [](const std::string& log) {
    return installer_reason("error: subprocess-exited-with-error\n" + log + "\n  [end of output]\nnote: x");
  };
  EXPECT_THAT(reason("Traceback:\n  ModuleNotFoundError: No module named 'torch'"),
              testing::ContainsRegex("No module named 'torch'.*--no-build-isolation"));
  EXPECT_THAT(reason("a.c:1:10: fatal error: Python.h: No such file\nerror: command 'gcc' failed"),
              testing::ContainsRegex("a.c:1:10.*python3-dev"));
  EXPECT_THAT(reason("OSError: CUDA_HOME environment variable is not set"),
              testing::HasSubstr("CUDA toolkit"));
}

TEST(InstallerOutput, TheReasonIsTheLineThatMatters) {
  EXPECT_EQ(installer_reason("ERROR: Could not find a version (from versions: 1)\nERROR: No matching "
                             "distribution found for x\n"),
            "No matching distribution found for x");
  EXPECT_EQ(
      installer_reason("error: subprocess-exited-with-error\n  no compiler\n  [end of output]\nnote: x"),
      "a build failed: no compiler");
  EXPECT_EQ(installer_reason("  ../meson.build:1:0: ERROR: Unknown compiler(s): [['cc']]\n"
                             "  A full log can be found at /x\n  [end of output]\n"),
            "a build failed: ../meson.build:1:0: ERROR: Unknown compiler(s): [['cc']]; install a compiler, "
            "or choose a version that has a wheel");
  EXPECT_EQ(
      installer_reason("Using Python\n  \u00d7 No solution:\n  \u2570\u2500\u25b6 x is not there\nhint: y"),
      "No solution: x is not there");
}

}  // namespace sweepd
