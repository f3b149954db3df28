#include "base/text.hpp"
#include "daemon/ab/job_script.hpp"
#include "envmgr/own_code/own_code.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

namespace {

/// The caller's tree is /home/me/proj, in which git ignores data/.
WaysIn ways_into_project() {
  const auto place_of = [](const Path& path, bool /*is_program*/) -> std::optional<OwnPlace> {
    const std::optional<Path> below = path_below("/home/me/proj", path);
    if (!below) return std::nullopt;
    return OwnPlace{*below, below->string().starts_with("data")};
  };
  return {{{"/home/me/proj", "/home/me/proj"}, {"~/proj", "/home/me/proj"}}, place_of};
}

std::string ab_command_line(const Strings& command) {
  return last_line(ab_job_script(command, "", ways_into_project()));
}

}  // namespace

TEST(AbScript, APathIntoTheCallersTreeLeadsToEachSidesOwn) {
  EXPECT_EQ(ab_command_line({"python", "/home/me/proj/b.py"}), R"('python' "$SWEEP_SOURCE"'/b.py')");
  EXPECT_EQ(ab_command_line({"cc", "-I/home/me/proj/inc"}), R"('cc' '-I'"$SWEEP_SOURCE"'/inc')");
  EXPECT_EQ(ab_build_script("make -C ~/proj", ways_into_project()), R"(make -C "$SWEEP_SOURCE")");
}

TEST(AbScript, APathThatOnlyLooksLikeItStays) {
  EXPECT_EQ(ab_command_line({"cat", "/home/me/project/x"}), "'cat' '/home/me/project/x'");
  EXPECT_EQ(ab_command_line({"cat", "/mnt/home/me/proj/x"}), "'cat' '/mnt/home/me/proj/x'");
}

TEST(AbScript, AScriptKeepsItsQuotesAroundAPath) {
  EXPECT_EQ(ab_command_line({R"(cat "/home/me/proj/a")"}), R"(cat "${SWEEP_SOURCE}/a")");
  EXPECT_EQ(ab_command_line({"cat '/home/me/proj/a'"}), R"(cat ''"$SWEEP_SOURCE"'/a')");
}

TEST(AbScript, WordsStayWords) {
  EXPECT_EQ(ab_command_line({"echo", "$(id); a b", ""}), "'echo' '$(id); a b' ''");
  EXPECT_TRUE(ab_command_line({"N=3", "./bench"}).starts_with("env "));
  EXPECT_TRUE(ab_job_script({"true"}, "my dir", ways_into_project()).starts_with("cd -- 'my dir'\n"));
}

TEST(AbScript, AnIgnoredFileIsTheCallersUnlessTheBuildMadeIt) {
  const std::string script = ab_job_script({"cat", "/home/me/proj/data/x"}, "", ways_into_project());
  EXPECT_THAT(script, HasSubstr(R"([ -e "$sweepd_path1" ] || sweepd_path1='/home/me/proj/data/x')"));
  EXPECT_EQ(last_line(script), R"('cat' "$sweepd_path1")");
}

TEST(AbScript, TheGuardOfImportsStaysFirstInPythonPath) {
  EXPECT_EQ(ab_command_line({"PYTHONPATH=src python b.py"}), R"(PYTHONPATH="$SWEEPD_GUARD":src python b.py)");
}

TEST(AbScript, PytestIsKnownHoweverItIsStarted) {
  EXPECT_TRUE(runs_pytest({"python", "-m", "pytest"}));
  EXPECT_TRUE(runs_pytest({"cd bench && pytest -q"}));
  EXPECT_FALSE(runs_pytest({"python", "pytest_like.py"}));
}

}  // namespace sweepd
